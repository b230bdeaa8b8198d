"""How a pointer model writes: choose the words worth scoring, search, and turn the choices into pieces."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, cast

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.licences import ALWAYS_LISTED
from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD, Vocabulary
from keras_dcnlg.facts.source import lay_out, without_order
from keras_dcnlg.finishing.pieces import write_pieces
from keras_dcnlg.search.beams import Hypotheses, WriteOptions, search
from keras_dcnlg.search.choices import choices_to_tokens
from keras_dcnlg.tensors.ops import (
    each_repeated,
    gather_rows,
    ints,
    merged,
    numbered,
    picked,
    row_ids,
    string_table,
    uniforms_if,
)
from keras_dcnlg.tensors.types import Expert, Facts, Pieces, Planned, Source, SourceStrings, Tokens, Written

if TYPE_CHECKING:
    from keras_dcnlg.models import Generator

FIRST, LAST = -1.0, 1e9  # Ranks in a shortlist. The lowest ranks are listed.
UNROLL = 2  # Steps for each iteration of TensorFlow's loop. For one input, an iteration costs half as much as a step.


class Shortlist:
    """Chooses the words that search scores for each input, in this order:

    1. The commonest words, gendered pronouns, and the input's own words.
    2. The words that the expert's corrections used with the input's relations.
    3. By turns, the words that training texts used with those relations (their companions), and all other words.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary_size = FIRST_WORD + len(vocabulary.words)
        gendered = vocabulary.language.gendered
        ranks = [
            FIRST if place < ALWAYS_LISTED or word.lower() in gendered else 1 + place - ALWAYS_LISTED
            for place, word in enumerate(vocabulary.shared_words)
        ]
        self._usual_ranks = np.array([2 * FIRST] * FIRST_WORD + ranks + [LAST] * vocabulary.added_words, "float32")

        # Words and their ranks, by "expert's path:relation". The lists that all experts share have an empty path.
        lists = {f":{name}": (places, [*range(1, 1 + len(places))]) for name, places in vocabulary.companions.items()}
        for path, amendment in vocabulary.amendments.items():
            for name, places in amendment.companions.items():
                lists[f"{path}:{name}"] = (places, np.linspace(0, 1, len(places), endpoint=False).tolist())
        # List 0 is empty, for a relation that has none.
        self._bounds = np.array([0, 0, *accumulate(len(places) for places, _ in lists.values())], "int32")
        self._words = FIRST_WORD + np.array([place for places, _ in lists.values() for place in places], "int32")
        self._ranks = np.array([rank for _, ranks in lists.values() for rank in ranks], "float32")
        with tf.init_scope():
            self.table = string_table(numbered(lists, 1), 0)

    def __call__(self, triples: Facts, size: int, experts: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[batch, size]` word ids in ascending order. `experts` has each row's path, for its corrections."""
        batch, names = tf.shape(triples["relation"])[0], ":" + triples["relation_name"]
        lists = self.table.lookup(names if experts is None else tf.concat([names, experts[:, None] + names], axis=1))
        numbers, bounds = tf.reshape(lists, [-1]), tf.constant(self._bounds)
        entries = tf.ragged.range(tf.gather(bounds, numbers), tf.gather(bounds, numbers + 1))
        rows = row_ids(entries) // tf.shape(lists)[1]
        listed = rows * self.vocabulary_size + tf.gather(self._words, entries.flat_values)
        input_words = tf.concat([triples["relation_word"], triples["cell_word"]], axis=-1)
        given = tf.reshape(tf.range(batch)[:, None, None] * self.vocabulary_size + input_words, [-1])
        ranks = tf.math.unsorted_segment_min(
            tf.concat([tf.gather(self._ranks, entries.flat_values), tf.fill(tf.shape(given), FIRST)], axis=0),
            tf.concat([listed, given], axis=0),
            batch * self.vocabulary_size,
        )
        ranks = tf.minimum(tf.reshape(ranks, [batch, self.vocabulary_size]), self._usual_ranks)
        return tf.sort(tf.math.top_k(-ranks, size, sorted=False).indices)


def write_with_pointers(
    model: "Generator", shortlist: Shortlist, planned: Planned, options: WriteOptions, expert: Expert | None
) -> Written:
    """Return each row's best texts, as the search over words, positions and forms finds them."""
    prep, facts, config = model.preprocessor, planned.facts, options.config
    plan = planned.plan if prep.config.plans_order else without_order(planned.plan)
    source, strings = prep.featuriser.phrasebook.with_forms(*lay_out(facts, plan))
    source = merged(source, planned.context, search_controls(planned, options))
    experts = planned.expert if prep.vocabulary.amendments else None
    if config.shortlist < shortlist.vocabulary_size:
        source["shortlist"] = shortlist(facts, config.shortlist, experts)
    if config.guard:
        source["licensed"] = prep.featuriser.licences(facts, planned.plan["step"] > 0, planned.pronouns, experts)
    found = search(model, source, options, prep.vocabulary.words, expert, UNROLL)
    spell = partial(write_pieces, vocabulary=prep.vocabulary)
    return written_from(found, options.texts, source, strings, shortlist.vocabulary_size, spell)


def search_controls(planned: Planned, options: WriteOptions) -> Source:
    """Return what tells search how to treat each row: the `uniforms` to sample by, and `only_best`."""
    marks = planned.facts.get("only_best", 0 * planned.plan["step"])
    uniforms = uniforms_if(options.sample, planned.seed, options.max_tokens)
    return Source(uniforms=uniforms, only_best=tf.reduce_any(marks > 0, axis=1))


def written_from(
    found: Hypotheses,
    texts: tf.Tensor | int,
    source: Source,
    strings: SourceStrings,
    vocabulary_size: int,
    spell: Callable[[Tokens, Source, SourceStrings], Pieces],
) -> Written:
    """Turn the first `texts` hypotheses of each row into pieces, which `spell` makes from their tokens."""
    choices, score, truncated = (tensor[:, :texts] for tensor in found)
    batch, length = tf.shape(choices)[0], tf.maximum(1, tf.reduce_max(tf.reduce_sum(ints(choices > BOS_EOS), axis=2)))
    needed = cast(Source, picked(source, ("key", "word", "verbatim", "form_key", "form_phrase")))
    source, strings = gather_rows((needed, strings), each_repeated(batch, texts))  # A row for each text.
    tokens = choices_to_tokens(tf.reshape(choices[..., :length], [-1, length]), source, vocabulary_size)
    pieces = tf.nest.map_structure(lambda cells: tf.reshape(cells, [batch, -1, length]), spell(tokens, source, strings))
    return Written(pieces, score, truncated)

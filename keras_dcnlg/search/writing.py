"""How a pointer model writes: list the words worth scoring, search, and turn the choices into pieces."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import NamedTuple, cast

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.licences import ALWAYS_LISTED
from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD, Vocabulary
from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.facts.source import lay_out, without_order
from keras_dcnlg.finishing.pieces import write_pieces
from keras_dcnlg.preprocessing.preprocessor import Preprocessor
from keras_dcnlg.search.beams import Hypotheses, PointerModel, search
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

FIRST, LAST = -1.0, 1e9
UNROLL = 2  # For one input, a turn of TensorFlow's loop costs half as much as a step of these small models.


class Shortlist:
    """Ranks the vocabulary for each input, and lists the best words.

    First come the commonest words, pronouns and the input's own words; then those of the expert's corrections; and
    then, one from each in turn, the companions of the input's relations and the rest of the vocabulary.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary_size = FIRST_WORD + len(vocabulary.words)
        gendered = vocabulary.language.gendered
        ranks = [
            FIRST if place < ALWAYS_LISTED or word.lower() in gendered else 1 + place - ALWAYS_LISTED
            for place, word in enumerate(vocabulary.shared_words)
        ]
        self._usual_ranks = np.array([2 * FIRST] * FIRST_WORD + ranks + [LAST] * vocabulary.added_words, "float32")

        lists = {f":{name}": (places, [*range(1, 1 + len(places))]) for name, places in vocabulary.companions.items()}
        for path, own in vocabulary.amendments.items():
            for name, places in own.companions.items():
                lists[f"{path}:{name}"] = (places, np.linspace(0, 1, len(places), endpoint=False).tolist())
        # List 0 is empty, for a relation that has none.
        self._bounds = np.array([0, 0, *accumulate(len(places) for places, _ in lists.values())], "int32")
        self._words = FIRST_WORD + np.array([place for places, _ in lists.values() for place in places], "int32")
        self._ranks = np.array([turn for _, ranks in lists.values() for turn in ranks], "float32")
        with tf.init_scope():
            self.table = string_table(numbered(lists, 1), 0)

    def __call__(self, triples: Facts, size: int, experts: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[batch, size]` word ids in ascending order.

        With `experts`, each row's path, their corrections count too.
        """
        batch, names = tf.shape(triples["relation"])[0], ":" + triples["relation_name"]
        lists = self.table.lookup(names if experts is None else tf.concat([names, experts[:, None] + names], axis=1))
        each, bounds = tf.reshape(lists, [-1]), tf.constant(self._bounds)
        entries = tf.ragged.range(tf.gather(bounds, each), tf.gather(bounds, each + 1))
        rows = row_ids(entries) // tf.shape(lists)[1]
        listed = rows * self.vocabulary_size + tf.gather(self._words, entries.flat_values)
        own_words = tf.concat([triples["relation_word"], triples["cell_word"]], axis=-1)
        own = tf.reshape(tf.range(batch)[:, None, None] * self.vocabulary_size + own_words, [-1])
        ranks = tf.math.unsorted_segment_min(
            tf.concat([tf.gather(self._ranks, entries.flat_values), tf.fill(tf.shape(own), FIRST)], axis=0),
            tf.concat([listed, own], axis=0),
            batch * self.vocabulary_size,
        )
        ranks = tf.minimum(tf.reshape(ranks, [batch, self.vocabulary_size]), self._usual_ranks)
        return tf.sort(tf.math.top_k(-ranks, size, sorted=False).indices)


class WriteOptions(NamedTuple):
    """How `Generator.write` is to search."""

    beam: tf.Tensor | int
    texts: tf.Tensor | int  # How many to return for each row; at most `beam`.
    sample: tf.Tensor  # Whether to draw a text by each row's `seed`. The beam is then 1.
    max_tokens: int
    config: DecodingConfig


def write_with_pointers(
    model: PointerModel, shortlist: Shortlist, planned: Planned, options: WriteOptions, expert: Expert | None
) -> Written:
    """Return each row's best texts, as the search over words, positions and forms finds them."""
    source, strings = _source_for_search(model.preprocessor, shortlist, planned, options)
    how = options.beam, options.max_tokens, options.config, expert, options.sample
    found = search(model, source, *how, only_best=options.texts == 1, unroll=UNROLL)
    vocabulary = model.preprocessor.vocabulary
    size = FIRST_WORD + len(vocabulary.words)
    return written_from(found, options.texts, source, strings, size, partial(write_pieces, vocabulary=vocabulary))


def written_from(
    found: Hypotheses,
    texts: tf.Tensor | int,
    source: Source,
    strings: SourceStrings,
    vocabulary_size: int,
    spell: Callable[[Tokens, Source, SourceStrings], Pieces],
) -> Written:
    """Return so many of each row's hypotheses as texts."""
    choices, score, truncated = (tensor[:, :texts] for tensor in found)
    # For a moment each text has a row of its own.
    batch, length = tf.shape(choices)[0], tf.maximum(1, tf.reduce_max(tf.reduce_sum(ints(choices > BOS_EOS), axis=2)))
    needed = cast(Source, picked(source, ("key", "word", "verbatim", "form_key", "form_phrase")))
    source, strings = gather_rows((needed, strings), each_repeated(batch, texts))
    tokens = choices_to_tokens(tf.reshape(choices[..., :length], [-1, length]), source, vocabulary_size)
    pieces = spell(tokens, source, strings)
    return Written(
        tf.nest.map_structure(lambda cells: tf.reshape(cells, [batch, -1, length]), pieces), score, truncated
    )


def _source_for_search(
    prep: Preprocessor, shortlist: Shortlist, planned: Planned, options: WriteOptions
) -> tuple[Source, SourceStrings]:
    facts, config = planned.facts, options.config
    plan = planned.plan if prep.config.plans_order else without_order(planned.plan)
    source, strings = prep.featuriser.phrasebook.with_forms(*lay_out(facts, plan))
    source = merged(source, planned.context)
    experts = planned.expert if prep.vocabulary.amendments else None
    if config.shortlist < shortlist.vocabulary_size:
        source["shortlist"] = shortlist(facts, config.shortlist, experts)
    if config.guard:
        source["licensed"] = prep.featuriser.licences(facts, planned.plan["step"] > 0, planned.pronouns, experts)
    source["uniforms"] = uniforms_if(options.sample, planned.seed, options.max_tokens)
    return source, strings

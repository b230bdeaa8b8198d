"""How a pointer model writes: lay the planned facts out, search, and turn the choices into pieces."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

import tensorflow as tf

from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.decoding.beams import Hypotheses
from keras_dcnlg.decoding.choices import choices_to_tokens
from keras_dcnlg.decoding.search import PointerModel, search
from keras_dcnlg.decoding.shortlist import Shortlist
from keras_dcnlg.lexicon.vocabulary import BOS_EOS, FIRST_WORD
from keras_dcnlg.preparation.preprocessor import Preprocessor
from keras_dcnlg.realisation.pieces import write_pieces
from keras_dcnlg.tensors.ops import each_repeated, gather_rows, ints, merged, picked, uniforms_if
from keras_dcnlg.tensors.types import Expert, Pieces, Planned, Source, SourceStrings, Tokens, Written
from keras_dcnlg.text.source import lay_out, without_order

UNROLL = 2  # For one input, a turn of TensorFlow's loop costs half as much as a step of these small models.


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

"""Batched beam search and sampling in the graph. A beam of one is greedy search."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import tensorflow as tf

from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.decoding.beams import Beams, Hypotheses, Selector
from keras_dcnlg.decoding.choices import Choices
from keras_dcnlg.decoding.repetition import RepetitionGuard
from keras_dcnlg.lexicon.vocabulary import FIRST_WORD
from keras_dcnlg.preparation.preprocessor import Preprocessor
from keras_dcnlg.tensors.ops import floats, gather_rows, growing_loop
from keras_dcnlg.tensors.types import Expert, Logits, Memory, Source, Tensors, Tokens

STILL_WRITING = 0.7  # Once no more than this share of the rows is, the others leave the batch.


class PointerModel(Protocol):
    """What search needs of a model. `models.Generator` documents each part."""

    preprocessor: Preprocessor
    takes_shortlist: bool

    def encode(self, source: Source, expert: Expert | None = None) -> Memory: ...
    def initial_state(self, memory: Memory) -> Tensors: ...
    def prepare_steps(self, memory: Memory, words: tf.Tensor | None, expert: Expert | None = None) -> Memory: ...
    def step(
        self, tokens: Tokens, memory: Memory, state: Tensors, expert: Expert | None = None
    ) -> tuple[Logits, Tensors]: ...


def search(
    model: PointerModel,
    source: Source,
    beam: tf.Tensor | int,
    max_tokens: int,
    config: DecodingConfig,
    expert: Expert | None = None,
    sampling: tf.Tensor | None = None,
    entries: Sequence[str] | None = None,
    only_best: tf.Tensor | bool = False,
    unroll: int = 1,
) -> Hypotheses:
    """Find each row's best texts; or, with `sampling` and a beam of one, draw a text by the source's `uniforms`.

    A model that can do so scores only the words of the source's `shortlist`, if it has one. `entries` are the
    model's words, if they are not the preprocessor's. With `only_best` the search ends sooner, and only each row's
    first text is of use. `unroll` steps share one turn of the loop, as far as they divide `max_tokens`.
    """
    memory, batch = model.encode(source, expert), tf.shape(source["key"])[0]
    vocabulary = model.preprocessor.vocabulary
    own_words = vocabulary.words if entries is None else entries
    vocabulary_size, blocks_repeats = FIRST_WORD + len(own_words), config.block_repeats

    def write_on(step: tf.Tensor, rows: tf.Tensor, beams: Beams, results: Hypotheses) -> tuple[Any, ...]:
        """Extend these rows' beams until enough have finished, record them, and return the rest."""
        own_source, own_expert = gather_rows(source, rows), gather_rows(expert or {}, rows) or None
        words = own_source.get("shortlist") if model.takes_shortlist else None
        own_memory = model.prepare_steps(gather_rows(memory, rows), words, own_expert)
        if words is None:
            words = tf.broadcast_to(tf.range(vocabulary_size), [tf.size(rows), vocabulary_size])
        choices = Choices(own_source, vocabulary_size, words)
        guard = RepetitionGuard(choices, own_words, vocabulary.language, max_tokens) if blocks_repeats else None
        selector = Selector(choices, beam, config, sampling, guard, only_best)

        def extend(step: tf.Tensor, beams: Beams) -> tuple[tf.Tensor, Beams]:
            for _ in range(math.gcd(unroll, max_tokens)):
                logits, state = model.step(choices.tokens(beams.last), own_memory, beams.state, own_expert)
                step, beams = step + 1, selector.extend(beams, logits, state, step)
            return step, beams

        def is_writing(step: tf.Tensor, beams: Beams) -> tf.Tensor:
            return ~tf.reduce_all(beams.finished, axis=1) & (step < max_tokens)

        step, beams = growing_loop(
            lambda *now: tf.reduce_mean(floats(is_writing(*now))) > STILL_WRITING, extend, step, beams
        )
        left = tf.where(is_writing(step, beams))[:, 0]
        results = results.with_rows(rows, selector.ranked(beams, max_tokens))
        return step, *gather_rows((rows, beams), left), results

    start = Beams.start(source, model.initial_state(memory), beam)
    blank = Hypotheses.blank(batch, beam, max_tokens)
    return growing_loop(
        lambda _, rows, *__: tf.size(rows) > 0, write_on, tf.constant(0), tf.range(batch), start, blank
    )[-1]

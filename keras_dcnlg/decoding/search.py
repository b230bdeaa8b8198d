"""Batched beam search and sampling in the graph. A beam of one is greedy search."""

from typing import Any

import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import FIRST_WORD
from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.decoding.beams import Beams, Hypotheses, Selector
from keras_dcnlg.decoding.choices import Choices
from keras_dcnlg.layers.base import Expert
from keras_dcnlg.models import Generator
from keras_dcnlg.text.ops import Features, floats, gather_rows

STILL_WRITING = 0.7  # Once no more than this share of the rows is, the others leave the batch.


def search(
    model: Generator,
    source: Features,
    beam: tf.Tensor | int,
    max_tokens: int,
    config: DecodingConfig,
    expert: Expert | None = None,
    sampling: tf.Tensor | None = None,
) -> Hypotheses:
    """Find each row's best texts; or, with `sampling` and a beam of one, draw a text by the source's `chances`.

    A model that can do so scores only the words of the source's `shortlist`, if it has one.
    """
    memory, batch = model.encode(source, expert), tf.shape(source["key"])[0]
    vocabulary_size = FIRST_WORD + len(model.preprocessor.vocabulary.words)

    def write_on(step: tf.Tensor, rows: tf.Tensor, beams: Beams, results: Hypotheses) -> tuple[Any, ...]:
        own_source, own_expert = gather_rows(source, rows), gather_rows(expert or {}, rows) or None
        words = own_source.get("shortlist") if model.takes_shortlist else None
        own_memory = model.prepare_steps(gather_rows(memory, rows), words, own_expert)
        if words is None:
            words = tf.broadcast_to(tf.range(vocabulary_size), [tf.size(rows), vocabulary_size])
        selector = Selector(Choices(own_source, vocabulary_size, words), beam, config, sampling)

        def extend(step: tf.Tensor, beams: Beams) -> tuple[tf.Tensor, Beams]:
            logits, state = model.step(selector.choices.tokens(beams.last), own_memory, beams.state, own_expert)
            return step + 1, selector.extend(beams, logits, state, step)

        def is_writing(step: tf.Tensor, beams: Beams) -> tf.Tensor:
            return ~tf.reduce_all(beams.finished, axis=1) & (step < max_tokens)

        step, beams = _loop(lambda *now: tf.reduce_mean(floats(is_writing(*now))) > STILL_WRITING, extend, step, beams)
        left = tf.where(is_writing(step, beams))[:, 0]
        results = results.with_rows(rows, selector.ranked(beams, max_tokens))
        return step, *tf.nest.map_structure(lambda cells: tf.gather(cells, left), (rows, beams)), results

    start = Beams.start(source, model.initial_state(memory), beam)
    blank = Hypotheses.blank(batch, beam, max_tokens)
    return _loop(lambda _, rows, *__: tf.size(rows) > 0, write_on, tf.constant(0), tf.range(batch), start, blank)[-1]


def _loop(goes_on: Any, turn: Any, *start: Any) -> Any:
    """A `while_loop` whose tensors may change in size."""
    loose = tf.nest.map_structure(lambda tensor: tf.TensorShape([None] * tensor.shape.rank), start)
    return tf.while_loop(goes_on, turn, start, shape_invariants=loose)

"""Batched beam search in the graph. A beam of one is greedy search."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_WORD
from keras_dcnlg.decoding.choices import Choices, unwritten
from keras_dcnlg.layers.base import IMPOSSIBLE, Expert
from keras_dcnlg.models import Generator
from keras_dcnlg.text.ops import Features, floats, take


class Hypothesis(NamedTuple):
    """The chosen text of each row."""

    word: tf.Tensor  # [batch, max_tokens]
    key: tf.Tensor  # [batch, max_tokens]
    score: tf.Tensor  # [batch]: the mean log-probability of a token
    truncated: tf.Tensor  # [batch]


class _Beams(NamedTuple):
    choices: tf.Tensor  # [batch, beam, 1 + tokens so far]; it starts with EDGE
    total: tf.Tensor  # [batch, beam]
    length: tf.Tensor
    finished: tf.Tensor
    state: Features


def search(
    model: Generator,
    source: Features,
    beam: tf.Tensor | int,
    max_tokens: int,
    missing_penalty: float = 0.0,
    expert: Expert | None = None,
) -> Hypothesis:
    """Find each row's best text.

    A finished hypothesis keeps its place in the beam, unchanged, so a row that is done is a fixed point and its
    result cannot depend on how long its batch goes on. The winner is a finished one if there is any, with the best
    mean log-probability less `missing_penalty` for each planned value that it lacks.
    """
    choices = Choices(source, FIRST_WORD + len(model.preprocessor.vocabulary.words))
    memory = model.encode(source, expert)
    shape = tf.stack([choices.batch, beam])
    count = choices.vocabulary_size + choices.length
    is_edge = tf.range(count) == EDGE

    def extend(beams: _Beams) -> tuple[_Beams]:
        logits, state = model.step(choices.tokens(beams.choices[..., -1]), memory, beams.state, expert)
        no_empty_text = tf.where(is_edge & (tf.shape(beams.choices)[2] == 1), IMPOSSIBLE, 0.0)
        gains = choices.log_probabilities(logits) + no_empty_text
        gains = tf.where(beams.finished[..., None], tf.where(is_edge, 0.0, IMPOSSIBLE), gains)
        total, best = tf.math.top_k(tf.reshape(beams.total[..., None] + gains, [choices.batch, -1]), beam)
        parent, choice = best // count, best % count
        extended = _Beams(
            tf.concat([take(beams.choices, parent), choice[..., None]], axis=-1),
            total,
            take(beams.length + floats(~beams.finished), parent),
            (choice == EDGE) | (total < IMPOSSIBLE / 2),
            {name: take(tensor, parent) for name, tensor in state.items()},
        )
        return (extended,)

    start = _Beams(
        tf.fill([choices.batch, beam, 1], EDGE),
        tf.broadcast_to(tf.where(tf.range(beam) == 0, 0.0, IMPOSSIBLE), shape),
        tf.zeros(shape),
        tf.zeros(shape, tf.bool),
        {
            name: take(tensor[:, None], tf.zeros(shape, tf.int32))
            for name, tensor in model.initial_state(memory).items()
        },
    )
    loose = tf.nest.map_structure(lambda tensor: tf.TensorShape([None] * tensor.shape.rank), start)
    (beams,) = tf.while_loop(
        lambda beams: ~tf.reduce_all(beams.finished),
        extend,
        (start,),
        shape_invariants=(loose,),
        maximum_iterations=max_tokens,
    )

    tokens = choices.tokens(beams.choices[..., 1:])
    score = beams.total / beams.length
    missing = tf.reduce_sum(floats(unwritten(source, tokens["key"])) * floats(source["due"])[:, None], axis=-1)
    merit = score - missing_penalty * missing
    winner = tf.argmax(tf.where(beams.finished, merit, merit - 1e3), axis=1, output_type=tf.int32)
    padding = [[0, 0], [0, max_tokens - tf.shape(tokens["word"])[2]]]
    word, key = (tf.pad(take(tokens[name], winner), padding) for name in ("word", "key"))
    return Hypothesis(word, key, take(score, winner), ~take(beams.finished, winner))

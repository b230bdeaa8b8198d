"""Batched beam search and sampling in the graph. A beam of one is greedy search."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_WORD
from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.decoding.choices import Choices
from keras_dcnlg.decoding.penalties import Penalties
from keras_dcnlg.layers.base import IMPOSSIBLE, Expert
from keras_dcnlg.models import Generator
from keras_dcnlg.text.ops import Features, draw, floats, take


class Hypotheses(NamedTuple):
    """Each row's texts, best first."""

    choices: tf.Tensor  # [batch, beam, max_tokens], as `Choices` numbers them
    score: tf.Tensor  # [batch, beam]: the mean log-probability of a token
    truncated: tf.Tensor  # [batch, beam]


class _Beams(NamedTuple):
    choices: tf.Tensor  # [batch, beam, 1 + tokens so far]; it starts with EDGE
    total: tf.Tensor  # [batch, beam]: the log-probability less the penalties
    length: tf.Tensor
    finished: tf.Tensor
    written: tf.Tensor  # [batch, beam, positions]
    state: Features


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

    A finished hypothesis keeps its place in the beam, unchanged, so a row that is done is a fixed point and its
    result cannot depend on how long its batch goes on. Finished ones rank first, by their total for each token.
    """
    choices = Choices(source, FIRST_WORD + len(model.preprocessor.vocabulary.words))
    penalties = Penalties(choices, config)
    memory = model.encode(source, expert)
    shape = tf.stack([choices.batch, beam])
    is_edge = floats(tf.range(choices.vocabulary_size) == EDGE)
    stays = tf.where(tf.range(choices.count) == EDGE, 0.0, IMPOSSIBLE)

    def select(totals: tf.Tensor, step: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def likeliest() -> tf.Tensor:
            return tf.math.top_k(totals, beam).indices

        def drawn() -> tf.Tensor:
            return draw(totals / config.temperature, source["chances"][:, step])[:, None]

        best = likeliest() if sampling is None else tf.cond(sampling, drawn, likeliest)
        return take(totals, best), best

    def extend(beams: _Beams) -> tuple[_Beams]:
        step = tf.shape(beams.choices)[2] - 1
        logits, state = model.step(choices.tokens(beams.choices[..., -1]), memory, beams.state, expert)
        words, pointers = choices.log_probabilities(logits)
        ending = tf.where(step == 0, -IMPOSSIBLE, penalties.of_ending(beams.written))
        gains = tf.concat([words - is_edge * ending[..., None], pointers - penalties.of_pointing(beams.written)], -1)
        totals = beams.total[..., None] + tf.where(beams.finished[..., None], stays, gains)
        total, best = select(tf.reshape(totals, [choices.batch, -1]), step)
        parent, choice = best // choices.count, best % choices.count
        extended = _Beams(
            tf.concat([take(beams.choices, parent), choice[..., None]], axis=-1),
            total,
            take(beams.length + floats(~beams.finished), parent),
            (choice == EDGE) | (total < IMPOSSIBLE / 2),
            take(beams.written, parent) + tf.one_hot(choices.tokens(choice)["key"] - 1, choices.length),
            {name: take(tensor, parent) for name, tensor in state.items()},
        )
        return (extended,)

    start = _Beams(
        tf.fill([choices.batch, beam, 1], EDGE),
        tf.broadcast_to(tf.where(tf.range(beam) == 0, 0.0, IMPOSSIBLE), shape),
        tf.zeros(shape),
        tf.zeros(shape, tf.bool),
        tf.zeros([choices.batch, beam, choices.length]),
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

    unpaid = penalties.of_ending(beams.written) * floats(~beams.finished)
    merit = (beams.total - unpaid) / beams.length - 1e3 * floats(~beams.finished)
    paid = penalties.of_ending(beams.written) - unpaid + penalties.of_repeats(beams.written)
    order = tf.argsort(merit, direction="DESCENDING", stable=True)
    padding = [[0, 0], [0, 0], [0, max_tokens + 1 - tf.shape(beams.choices)[2]]]
    found = Hypotheses(tf.pad(beams.choices[..., 1:], padding), (beams.total + paid) / beams.length, ~beams.finished)
    return Hypotheses(*(take(tensor, order) for tensor in found))

"""One step of a beam search, and the ranking of what it finds."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.decoding.choices import Choices
from keras_dcnlg.decoding.penalties import Penalties
from keras_dcnlg.decoding.repetition import History, RepetitionGuard
from keras_dcnlg.lexicon.vocabulary import BOS_EOS
from keras_dcnlg.tensors.ops import draw, floats, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Logits, Source, Tensors

SPARE_TOKENS = 1.0  # An open text is given up if so many more tokens, even at no cost, would not make it the best.


class Hypotheses(NamedTuple):
    """Each row's texts, best first."""

    choices: tf.Tensor  # [batch, beam, max_tokens], as `choices_to_tokens` takes them
    score: tf.Tensor  # [batch, beam]: the mean log-probability of a token
    truncated: tf.Tensor  # [batch, beam]

    @classmethod
    def blank(cls, batch: tf.Tensor, beam: tf.Tensor | int, max_tokens: int) -> "Hypotheses":
        shape = [batch, beam]
        return cls(tf.zeros([*shape, max_tokens], tf.int32), tf.zeros(shape), tf.zeros(shape, tf.bool))

    def with_rows(self, rows: tf.Tensor, found: "Hypotheses") -> "Hypotheses":
        return tf.nest.map_structure(lambda old, new: tf.tensor_scatter_nd_update(old, rows[:, None], new), self, found)


class Beams(NamedTuple):
    choices: tf.Tensor  # [batch, beam, tokens so far]
    last: tf.Tensor  # [batch, beam]: the latest choice, at first BOS_EOS
    total: tf.Tensor  # [batch, beam]: the log-probability less the penalties
    finished: tf.Tensor
    written: tf.Tensor  # [batch, beam, positions]
    history: History
    state: Tensors

    @classmethod
    def start(cls, source: Source, state: Tensors, beam: tf.Tensor | int) -> "Beams":
        batch, length = tf.shape(source["key"])[0], tf.shape(source["key"])[1]
        shape = tf.stack([batch, beam])
        return cls(
            tf.zeros([batch, beam, 0], tf.int32),
            tf.fill(shape, BOS_EOS),
            tf.broadcast_to(tf.where(tf.range(beam) == 0, 0.0, IMPOSSIBLE), shape),
            tf.zeros(shape, tf.bool),
            tf.zeros([batch, beam, length]),
            History.start(batch, beam),
            {name: take(tensor[:, None], tf.zeros(shape, tf.int32)) for name, tensor in state.items()},
        )


class Selector:
    """Picks each row's next hypotheses.

    A finished hypothesis keeps its place in the beam, unchanged, so a row that is done is a fixed point and its
    result cannot depend on how long its batch goes on. Finished ones rank first, by their total for each token.
    Where `only_best` is true, those that can hardly come first are given up.
    """

    def __init__(
        self,
        choices: Choices,
        beam: tf.Tensor | int,
        config: DecodingConfig,
        sampling: tf.Tensor | None,
        guard: RepetitionGuard | None,
        only_best: tf.Tensor | bool = False,
    ) -> None:
        self.choices, self.beam, self.temperature, self.sampling = choices, beam, config.temperature, sampling
        self.penalties, self.guard = Penalties(choices, config), guard
        self._is_edge = floats(tf.range(choices.word_count) == BOS_EOS)
        self._stays = tf.where(tf.range(choices.count) == BOS_EOS, 0.0, IMPOSSIBLE)
        self._flat = tf.stack([choices.batch, -1])
        self._spare = tf.where(only_best, SPARE_TOKENS, float("inf"))

    def extend(self, beams: Beams, logits: Logits, state: Tensors, step: tf.Tensor) -> Beams:
        choices, penalties = self.choices, self.penalties
        words, pointers = choices.log_probabilities(logits)
        words -= self._is_edge * tf.where(step == 0, -IMPOSSIBLE, penalties.of_ending(beams.written)[..., None])
        gains = tf.concat([words, pointers - penalties.of_pointing(beams.written)], axis=-1)
        if self.guard:
            gains = self.guard(gains, beams.choices, beams.last, beams.history, step)
        totals = beams.total[..., None] + tf.where(beams.finished[..., None], self._stays, gains)
        total, best = self._select(tf.reshape(totals, self._flat), step)
        parent, choice = best // choices.count, best % choices.count
        written, pointed = take(beams.written, parent), tf.one_hot(choices.tokens(choice)["key"] - 1, choices.length)
        texts, ended = tf.concat([take(beams.choices, parent), choice[..., None]], axis=-1), choice == BOS_EOS
        length = tf.reduce_sum(floats(texts != BOS_EOS), axis=-1) + 1
        to_beat = tf.reduce_max(tf.where(ended, total / length, IMPOSSIBLE), axis=1, keepdims=True)
        total = tf.where(ended | (total / (length + self._spare) >= to_beat), total, IMPOSSIBLE)
        return Beams(
            texts,
            choice,
            total,
            ended | (total < IMPOSSIBLE / 2),
            written + pointed,
            beams.history.extended(parent, choice, tf.reduce_any(pointed > written, axis=-1)),
            {name: take(tensor, parent) for name, tensor in state.items()},
        )

    def ranked(self, beams: Beams, max_tokens: int) -> Hypotheses:
        penalties, is_open = self.penalties, floats(~beams.finished)
        length = tf.reduce_sum(floats(beams.choices != BOS_EOS), axis=-1) + 1 - is_open
        unpaid = penalties.of_ending(beams.written) * is_open
        merit = (beams.total - unpaid) / length - 1e3 * is_open
        paid = penalties.of_ending(beams.written) - unpaid + penalties.of_repeats(beams.written)
        order = tf.argsort(merit, direction="DESCENDING", stable=True)
        padding = [[0, 0], [0, 0], [0, max_tokens - tf.shape(beams.choices)[2]]]
        chosen = tf.pad(self.choices.over_all_words(beams.choices), padding)
        return Hypotheses(*(take(tensor, order) for tensor in (chosen, (beams.total + paid) / length, ~beams.finished)))

    def _select(self, totals: tf.Tensor, step: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def likeliest() -> tf.Tensor:
            return tf.math.top_k(totals, self.beam).indices

        def drawn() -> tf.Tensor:
            return draw(totals / self.temperature, self.choices.source["uniforms"][:, step])[:, None]

        best = likeliest() if self.sampling is None else tf.cond(self.sampling, drawn, likeliest)
        return take(totals, best), best

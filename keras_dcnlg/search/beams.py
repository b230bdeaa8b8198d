"""Batched beam search and sampling in the graph. A beam of one is greedy search."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD
from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.preprocessing.preprocessor import Preprocessor
from keras_dcnlg.search.choices import Choices, History, Penalties, RepetitionGuard
from keras_dcnlg.tensors.ops import draw, floats, gather_rows, growing_loop, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert, Logits, Memory, Source, Tensors, Tokens

SPARE_TOKENS = 1.0  # An open text is given up if so many more tokens, even at no cost, would not make it the best.
STILL_WRITING = 0.7  # Once no more than this share of the rows is, the others leave the batch.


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

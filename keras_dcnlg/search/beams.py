"""Batched beam search and sampling in the graph. A beam of one is greedy search."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD
from keras_dcnlg.config import DecodingConfig
from keras_dcnlg.search.choices import Choices, History, Penalties, RepetitionGuard
from keras_dcnlg.tensors.ops import draw, floats, gather_rows, growing_loop, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert, Memory, Source, Tensors

if TYPE_CHECKING:
    from keras_dcnlg.models import Generator

# When one text is wanted, a hypothesis is given up if it would still lose after so many more tokens at no cost.
SPARE_TOKENS = 1.0
STILL_WRITING = 0.7  # Finished rows leave the batch once the share of unfinished rows has fallen to this.
UNFINISHED = 1e3  # A penalty that ranks every truncated text after every finished one.


class WriteOptions(NamedTuple):
    """How `Generator.write` is to search."""

    beam: tf.Tensor | int
    texts: tf.Tensor | int  # How many to return for each row; at most `beam`.
    sample: tf.Tensor  # Whether to draw a text by each row's `seed`. The beam is then 1.
    max_tokens: int
    config: DecodingConfig


class Hypotheses(NamedTuple):
    """Each row's texts, best first."""

    choices: tf.Tensor  # [batch, beam, max_tokens], as `choices_to_tokens` takes them
    score: tf.Tensor  # [batch, beam]: the mean log-probability of a token
    truncated: tf.Tensor  # [batch, beam]


class Beams(NamedTuple):
    """The hypotheses while they are written. Each tensor is `[batch, beam, ...]`."""

    choices: tf.Tensor  # [..., tokens so far]
    last: tf.Tensor  # The latest choice, at first `BOS_EOS`.
    total: tf.Tensor  # The log-probability less the penalties.
    finished: tf.Tensor
    written: tf.Tensor  # [..., positions]: how often each position's text has been written.
    history: History
    state: Tensors  # The decoder's.

    @classmethod
    def start(cls, source: Source, state: Tensors, beam: tf.Tensor | int) -> "Beams":
        """Return empty hypotheses. Only the first of a row is possible, or all would take the same first token."""
        batch, length = tf.shape(source["key"])[0], tf.shape(source["key"])[1]
        shape = tf.stack([batch, beam])
        return cls(
            tf.zeros([batch, beam, 0], tf.int32),
            tf.fill(shape, BOS_EOS),
            tf.broadcast_to(tf.where(tf.range(beam) == 0, 0.0, IMPOSSIBLE), shape),
            tf.zeros(shape, tf.bool),
            tf.zeros([batch, beam, length]),
            History(tf.zeros(shape, tf.int64), tf.zeros([batch, beam, 0], tf.int64)),
            {name: take(tensor[:, None], tf.zeros(shape, tf.int32)) for name, tensor in state.items()},
        )


def search(
    model: "Generator",
    source: Source,
    options: WriteOptions,
    entries: Sequence[str],
    expert: Expert | None = None,
    unroll: int = 1,
) -> Hypotheses:
    """Return a whole beam of texts for each row. If `options.texts` is 1, it ends sooner and only the first is of use.

    Args:
        model: Gives `encode`, `initial_state`, `prepare_steps` and `step`.
        source: Also has the `uniforms` to sample by, and may have `only_best` and a `shortlist` of the words to score.
        options: The beam, the length limit and the penalties.
        entries: The model's words, whose ids start at `FIRST_WORD`.
        expert: Optionally, each row's own weights.
        unroll: How many steps share one iteration of the loop, as far as that divides `options.max_tokens`.
    """
    memory, batch = model.encode(source, expert), tf.shape(source["key"])[0]

    def run_rows(step: tf.Tensor, rows: tf.Tensor, beams: Beams, results: Hypotheses) -> tuple[Any, ...]:
        """Extend these rows' beams until enough have finished, record them, and return the unfinished rows."""
        inputs = gather_rows((source, memory, expert or {}), rows)
        searcher = _Searcher(model, options, entries, *inputs)
        step, beams = searcher.run(step, beams, math.gcd(unroll, options.max_tokens))
        recorded = zip(results, searcher.ranked(beams), strict=True)
        results = Hypotheses(*(tf.tensor_scatter_nd_update(old, rows[:, None], new) for old, new in recorded))
        return step, *gather_rows((rows, beams), tf.where(searcher.is_writing(step, beams))[:, 0]), results

    start, shape = Beams.start(source, model.initial_state(memory), options.beam), [batch, options.beam]
    blank = Hypotheses(tf.zeros([*shape, options.max_tokens], tf.int32), tf.zeros(shape), tf.zeros(shape, tf.bool))
    *_, results = growing_loop(
        lambda step, rows, *_: tf.size(rows) > 0, run_rows, tf.constant(0), tf.range(batch), start, blank
    )
    return results


class _Searcher:
    """Extends and ranks the beams of a fixed set of rows.

    A finished hypothesis keeps its place in the beam, unchanged, so a row's result does not depend on how long the
    other rows go on.
    """

    def __init__(
        self,
        model: "Generator",
        options: WriteOptions,
        entries: Sequence[str],
        source: Source,
        memory: Memory,
        expert: Expert,
    ) -> None:
        self.model, self.options, self.expert = model, options, expert or None
        shortlist = source.get("shortlist") if model.takes_shortlist else None
        self.memory = model.prepare_steps(memory, shortlist, self.expert)
        self.choices = choices = Choices(source, FIRST_WORD + len(entries), shortlist)
        self.penalties = Penalties(choices, options.config)
        language, has_guard = model.preprocessor.vocabulary.language, options.config.block_repeats
        self.guard = RepetitionGuard(choices, entries, language, options.max_tokens) if has_guard else None
        # What follows is the same at every step, and so stays outside the loop.
        self._is_end = floats(tf.range(choices.word_count) == BOS_EOS)
        self._only_end = tf.where(tf.range(choices.count) == BOS_EOS, 0.0, IMPOSSIBLE)
        self._by_row = tf.stack([choices.batch, -1])
        only_best = tf.logical_or(options.texts == 1, source.get("only_best", False))
        self._spare_tokens = tf.where(tf.reshape(only_best, [-1, 1]), SPARE_TOKENS, float("inf"))

    def run(self, step: tf.Tensor, beams: Beams, unroll: int) -> tuple[tf.Tensor, Beams]:
        """Extend the beams until at most the share `STILL_WRITING` of the rows is unfinished."""

        def goes_on(step: tf.Tensor, beams: Beams) -> tf.Tensor:
            return tf.reduce_mean(floats(self.is_writing(step, beams))) > STILL_WRITING

        def iteration(step: tf.Tensor, beams: Beams) -> tuple[tf.Tensor, Beams]:
            for _ in range(unroll):
                step, beams = step + 1, self._extend(step, beams)
            return step, beams

        return growing_loop(goes_on, iteration, step, beams)

    def is_writing(self, step: tf.Tensor, beams: Beams) -> tf.Tensor:
        """Return `[batch]`: whether a row has an unfinished hypothesis, and room for another token."""
        return ~tf.reduce_all(beams.finished, axis=1) & (step < self.options.max_tokens)

    def ranked(self, beams: Beams) -> Hypotheses:
        """Sort the hypotheses by their total for each token, finished ones first. Their scores have no penalties."""
        is_open, for_missing = floats(~beams.finished), self.penalties.of_ending(beams.written)
        length = tf.reduce_sum(floats(beams.choices != BOS_EOS), axis=-1) + 1 - is_open
        unpaid = for_missing * is_open  # A hypothesis pays for its missing values only when it ends.
        merit = (beams.total - unpaid) / length - UNFINISHED * is_open
        paid = for_missing - unpaid + self.penalties.of_repeats(beams.written)
        order = tf.argsort(merit, direction="DESCENDING", stable=True)
        padding = [[0, 0], [0, 0], [0, self.options.max_tokens - tf.shape(beams.choices)[2]]]
        chosen = tf.pad(self.choices.over_all_words(beams.choices), padding)
        return Hypotheses(*(take(tensor, order) for tensor in (chosen, (beams.total + paid) / length, ~beams.finished)))

    def _extend(self, step: tf.Tensor, beams: Beams) -> Beams:
        """Return the beams with one more token."""
        choices, penalties = self.choices, self.penalties
        logits, state = self.model.step(choices.tokens(beams.last), self.memory, beams.state, self.expert)

        # Score every continuation. No text may be empty, and a finished one can only end again.
        words, pointers = choices.log_probabilities(logits)
        words -= self._is_end * tf.where(step == 0, -IMPOSSIBLE, penalties.of_ending(beams.written)[..., None])
        gains = tf.concat([words, pointers - penalties.of_pointing(beams.written)], axis=-1)
        if self.guard:
            gains = self.guard(gains, beams.choices, beams.last, beams.history, step)
        totals = beams.total[..., None] + tf.where(beams.finished[..., None], self._only_end, gains)

        total, best = self._select(tf.reshape(totals, self._by_row), step)
        parent, choice = best // choices.count, best % choices.count
        written, pointed = take(beams.written, parent), tf.one_hot(choices.tokens(choice)["key"] - 1, choices.length)
        texts, ended = tf.concat([take(beams.choices, parent), choice[..., None]], axis=-1), choice == BOS_EOS

        # Give up the hypotheses that can hardly beat the best finished one.
        length = tf.reduce_sum(floats(texts != BOS_EOS), axis=-1) + 1
        to_beat = tf.reduce_max(tf.where(ended, total / length, IMPOSSIBLE), axis=1, keepdims=True)
        total = tf.where(ended | (total / (length + self._spare_tokens) >= to_beat), total, IMPOSSIBLE)
        finished = ended | (total < IMPOSSIBLE / 2)

        history = beams.history.extended(parent, choice, tf.reduce_any(pointed > written, axis=-1))
        state = {name: take(tensor, parent) for name, tensor in state.items()}
        return Beams(texts, choice, total, finished, written + pointed, history, state)

    def _select(self, totals: tf.Tensor, step: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the totals and the indices of the best of `[batch, beam * choices]`, or of a sampled one."""
        best = tf.cond(
            self.options.sample,
            lambda: draw(totals / self.options.config.temperature, self.choices.source["uniforms"][:, step])[:, None],
            lambda: tf.math.top_k(totals, self.options.beam).indices,
        )
        return take(totals, best), best

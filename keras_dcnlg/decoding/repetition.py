"""What keeps a search from looping: bans on repeats, and a growing push to finish."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.decoding.choices import Choices
from keras_dcnlg.language.base import Language
from keras_dcnlg.lexicon.vocabulary import BOS_EOS, FIRST_WORD
from keras_dcnlg.rules.tokens import GLUE, SENTENCE_ENDS
from keras_dcnlg.tensors.ops import floats, ints, take
from keras_dcnlg.tensors.types import IMPOSSIBLE

HASH_BASE, HASHED_TOKENS = 2**20, 3
LAST_STEPS, PUSH = 40, 0.5  # Over so many last steps, each token that ends no sentence costs this many nats more.


class History(NamedTuple):
    """What each hypothesis has written since its last new value."""

    latest: tf.Tensor  # int64 [batch, beam]: a hash of the last tokens.
    before: tf.Tensor  # int64 [batch, beam, tokens so far]: that hash as it was before each token, or -1.

    @classmethod
    def start(cls, batch: tf.Tensor, beam: tf.Tensor | int) -> "History":
        return cls(tf.zeros([batch, beam], tf.int64), tf.zeros([batch, beam, 0], tf.int64))

    def extended(self, parent: tf.Tensor, choice: tf.Tensor, is_new: tf.Tensor) -> "History":
        """Return the history after each hypothesis extends its `parent` by a choice, which may be a new value."""
        latest, before = take(self.latest, parent), take(self.before, parent)
        before = tf.where(is_new[..., None], tf.constant(-1, tf.int64), tf.concat([before, latest[..., None]], axis=-1))
        return History(latest % HASH_BASE ** (HASHED_TOKENS - 1) * HASH_BASE + tf.cast(choice, tf.int64), before)


class RepetitionGuard:
    """Adjusts the scores of each row's next tokens."""

    def __init__(self, choices: Choices, entries: Sequence[str], language: Language, max_tokens: int) -> None:
        words = [""] * FIRST_WORD + [word.strip(GLUE) for word in entries]
        pointers = tf.zeros_like(choices.keys, tf.bool)
        # Signs and tags may stand twice in a row, and so may the characters of a script without spaces.
        is_spaced = bool(language.space)
        once = tf.gather(np.array([is_spaced and word.isalpha() for word in words]), choices.words)
        self._twice = tf.where(tf.concat([once, pointers | is_spaced], axis=1), tf.range(choices.count), -1)[..., None]
        ends = np.isin(words, list(SENTENCE_ENDS)) | (np.arange(len(words)) == BOS_EOS)
        self._goes_on = floats(~tf.concat([tf.gather(ends, choices.words), pointers], axis=1))[:, None]
        late = np.arange(max_tokens, dtype="float32") - max(max_tokens - LAST_STEPS, max_tokens // 2)
        self._push = PUSH * np.maximum(late, 0)

    def __call__(
        self, gains: tf.Tensor, written: tf.Tensor, last: tf.Tensor, history: History, step: tf.Tensor
    ) -> tf.Tensor:
        """Return `[batch, beam, choices]` gains, with those that repeat made impossible."""
        gains -= tf.gather(self._push, step) * self._goes_on
        seen = tf.where(history.before == history.latest[..., None], written, -1)
        banned = tf.concat([seen, take(self._twice, last)], axis=-1)
        cells = tf.where(banned >= 0)
        cells = tf.concat([ints(cells[:, :2]), tf.gather_nd(banned, cells)[:, None]], axis=1)
        return tf.tensor_scatter_nd_update(gains, cells, tf.fill(tf.shape(cells)[:1], IMPOSSIBLE))

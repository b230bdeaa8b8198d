"""A decoder's logits as one log-probability for each distinct token."""

import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_WORD
from keras_dcnlg.layers.base import IMPOSSIBLE
from keras_dcnlg.text.ops import Features, floats, segment_ids, take


class Choices:
    """Numbers the tokens that each row can write: the vocabulary's words, then the source's positions.

    Several choices may write the same token. The first position that does stands for them all and has their summed
    probability, so a beam never fills up with copies of one text.
    """

    def __init__(self, source: Features, vocabulary_size: int) -> None:
        self.source, self.vocabulary_size = source, vocabulary_size
        self.batch, self.length = tf.shape(source["key"])[0], tf.shape(source["key"])[1]
        self._first = segment_ids(tf.maximum(source["key"] - 1, 0), self.length)
        self._open_positions = self._at_first(floats(source["copyable"])[:, None]) > 0
        ids = tf.range(vocabulary_size)
        in_source = tf.math.unsorted_segment_max(
            source["key"], segment_ids(source["word"], vocabulary_size), self.batch * vocabulary_size
        )
        is_open = (ids == EDGE) | ((ids >= FIRST_WORD) & (tf.reshape(in_source, [-1, vocabulary_size]) <= 0))
        self._closed_words = tf.where(is_open, 0.0, IMPOSSIBLE)[:, None]

    def log_probabilities(self, logits: Features) -> tf.Tensor:
        """`[batch, hypotheses, words + positions]`; `IMPOSSIBLE` for what cannot be written."""
        joint = tf.nn.log_softmax(tf.concat([logits["words"], logits["positions"]], axis=-1))
        words, positions = joint[..., : self.vocabulary_size], joint[..., self.vocabulary_size :]
        as_word = tf.exp(tf.gather(words, self.source["word"], axis=2, batch_dims=1))
        merged = self._at_first(tf.exp(positions)) + as_word * floats(self.source["word"] >= FIRST_WORD)[:, None]
        positions = tf.where(self._open_positions, tf.math.log(tf.maximum(merged, 1e-35)), IMPOSSIBLE)
        return tf.concat([words + self._closed_words, positions], axis=-1)

    def tokens(self, choices: tf.Tensor) -> Features:
        """The `word` and `key` that `[batch, hypotheses]` choices feed back to the decoder."""
        key = tf.maximum(choices - self.vocabulary_size + 1, 0)
        return {"word": tf.where(key > 0, take(self.source["word"], tf.maximum(key - 1, 0)), choices), "key": key}

    def _at_first(self, amounts: tf.Tensor) -> tf.Tensor:
        sums = tf.math.unsorted_segment_sum(tf.transpose(amounts, [0, 2, 1]), self._first, self.batch * self.length)
        return tf.transpose(tf.reshape(sums, [self.batch, self.length, tf.shape(amounts)[1]]), [0, 2, 1])


def unwritten(source: Features, keys: tf.Tensor) -> tf.Tensor:
    """`[batch, texts, positions]`: true at the first position of each thing that `[batch, texts, tokens]` lack."""
    is_first = source["key"] == tf.range(tf.shape(source["key"])[1]) + 1
    return is_first[:, None] & ~tf.reduce_any(keys[..., None] == source["key"][:, None, None], axis=2)

"""A decoder's logits as one log-probability for each distinct token."""

import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_WORD
from keras_dcnlg.layers.base import IMPOSSIBLE
from keras_dcnlg.text.ops import Features, floats, segment_ids, sum_at, take


class Choices:
    """Numbers the tokens that each row can write: the vocabulary's words, the source's positions, and their forms.

    Several choices may write the same token. The first position that does stands for them all and has their summed
    probability, so a beam never fills up with copies of one text. Words that are not `licensed` cannot be written.
    """

    def __init__(self, source: Features, vocabulary_size: int) -> None:
        self.source, self.vocabulary_size = source, vocabulary_size
        self.batch, self.length = tf.shape(source["key"])[0], tf.shape(source["key"])[1]
        self.keys = tf.concat([source["key"], source["form_key"]], axis=1)  # Of the choices that are not words.
        self.count = vocabulary_size + tf.shape(self.keys)[1]
        self._open_positions = self.at_first(floats(source["copyable"])[:, None]) > 0
        ids = tf.range(vocabulary_size)
        in_source = tf.math.unsorted_segment_max(
            source["key"], segment_ids(source["word"], vocabulary_size), self.batch * vocabulary_size
        )
        is_open = (ids == EDGE) | ((ids >= FIRST_WORD) & (tf.reshape(in_source, [-1, vocabulary_size]) <= 0))
        self._closed_words = tf.where(is_open & source.get("licensed", True), 0.0, IMPOSSIBLE)[:, None]

    def log_probabilities(self, logits: Features) -> tuple[tf.Tensor, tf.Tensor]:
        """Those of the words and those of the rest, as `[batch, hypotheses, ...]`; `IMPOSSIBLE` where closed."""
        joint = tf.nn.log_softmax(tf.concat([logits["words"], logits["positions"], logits["forms"]], axis=-1))
        words, positions, forms = tf.split(joint, tf.stack([self.vocabulary_size, self.length, -1]), axis=-1, num=3)
        as_word = tf.exp(tf.gather(words, self.source["word"], axis=2, batch_dims=1))
        merged = self.at_first(tf.exp(positions)) + as_word * floats(self.source["word"] >= FIRST_WORD)[:, None]
        positions = tf.where(self._open_positions, tf.math.log(tf.maximum(merged, 1e-35)), IMPOSSIBLE)
        return words + self._closed_words, tf.concat([positions, forms], axis=-1)

    def tokens(self, choices: tf.Tensor) -> Features:
        return choices_to_tokens(choices, self.source, self.vocabulary_size)

    def at_first(self, amounts: tf.Tensor) -> tf.Tensor:
        """Sum `[batch, any, positions]` amounts at the first position that writes the same."""
        return sum_at(amounts, tf.maximum(self.source["key"] - 1, 0), self.length)


def choices_to_tokens(choices: tf.Tensor, source: Features, vocabulary_size: int) -> Features:
    """The `word`, `key`, `phrase` and `form` (from 1) of `[batch, any]` choices."""
    pointer = choices - vocabulary_size
    keys = tf.concat([source["key"], source["form_key"]], axis=1)
    key = tf.where(pointer >= 0, take(keys, tf.maximum(pointer, 0)), 0)
    form = tf.maximum(pointer - tf.shape(source["key"])[1] + 1, 0)
    return {
        "word": tf.where(pointer >= 0, take(source["word"], tf.maximum(key - 1, 0)), choices),
        "key": key,
        "phrase": tf.where(form > 0, take(source["form_phrase"], tf.maximum(form - 1, 0)), 0),
        "form": form,
    }

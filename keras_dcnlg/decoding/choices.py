"""A decoder's logits as one log-probability for each distinct token."""

import tensorflow as tf

from keras_dcnlg.lexicon.vocabulary import BOS_EOS, FIRST_WORD
from keras_dcnlg.tensors.ops import floats, segment_ids, sum_at, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Logits, Source, Tokens

TOKEN = ("word", "key", "phrase")


class Choices:
    """Numbers the tokens that each row can write: its words, the source's positions, and their forms.

    Several choices may write the same token. The first position that does stands for them all and has their summed
    probability, so a beam never fills up with copies of one text. Words that are not `licensed` cannot be written.

    Args:
        source: The ids of the positions and forms.
        vocabulary_size: The number of word ids.
        words: `[batch, any]`: the ids that the decoder scores, in ascending order, with all below `FIRST_WORD`.
    """

    def __init__(self, source: Source, vocabulary_size: int, words: tf.Tensor) -> None:
        self.source, self.word_count = source, tf.shape(words)[1]
        self.batch, self.length = tf.shape(source["key"])[0], tf.shape(source["key"])[1]
        self.keys = tf.concat([source["key"], source["form_key"]], axis=1)  # Of the choices that are not words.
        self.count = self.word_count + tf.shape(self.keys)[1]
        pointers = vocabulary_size + tf.range(tf.shape(self.keys)[1]) + tf.zeros_like(self.keys)
        self._numbers = tf.concat([words, pointers], axis=1)
        tokens = choices_to_tokens(self._numbers, source, vocabulary_size)
        self._tokens = tf.stack([tokens[name] for name in TOKEN], axis=-1)

        self._firsts = segment_ids(tf.maximum(source["key"] - 1, 0), self.length)
        self._cells, self._by_row = self.batch * self.length, tf.stack([self.batch, self.length, -1])
        self._open_positions = self.at_first(floats(source["copyable"] * (1 - source["uncopied"]))[:, None]) > 0
        self._as_word = tf.minimum(tf.searchsorted(words, source["word"]), self.word_count - 1)
        is_word = floats((take(words, self._as_word) == source["word"]) & (source["word"] >= FIRST_WORD))[:, None]
        in_source = sum_at(is_word, self._as_word, self.word_count)[:, 0] > 0
        is_open = (words == BOS_EOS) | ((words >= FIRST_WORD) & ~in_source)
        if "licensed" in source:
            is_open &= take(source["licensed"], words)
        self._is_word, self._closed_words = is_word, tf.where(is_open, 0.0, IMPOSSIBLE)[:, None]
        self.words, self._closed_forms = words, tf.where(source["form_key"] > 0, 0.0, IMPOSSIBLE)[:, None]
        self._parts = tf.stack([self.word_count, self.length, -1])

    def log_probabilities(self, logits: Logits) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the `[batch, hypotheses, ...]` log-probabilities of the words and of the pointers.

        What cannot be written is `IMPOSSIBLE`.
        """
        joint = tf.nn.log_softmax(tf.concat([logits["words"], logits["positions"], logits["forms"]], axis=-1))
        words, positions, forms = tf.split(joint, self._parts, axis=-1, num=3)
        as_word = tf.exp(tf.gather(words, self._as_word, axis=2, batch_dims=1))
        merged = self.at_first(tf.exp(positions)) + as_word * self._is_word
        positions = tf.where(self._open_positions, tf.math.log(tf.maximum(merged, 1e-35)), IMPOSSIBLE)
        return words + self._closed_words, tf.concat([positions, forms + self._closed_forms], axis=-1)

    def tokens(self, choices: tf.Tensor) -> Tokens:
        """Return the `word`, `key` and `phrase` of `[batch, hypotheses]` choices."""
        word, key, phrase = tf.unstack(take(self._tokens, choices), len(TOKEN), axis=-1)
        return Tokens(word=word, key=key, phrase=phrase)

    def over_all_words(self, choices: tf.Tensor) -> tf.Tensor:
        """Return the numbers that `[batch, ...]` choices would have if every word were scored."""
        return take(self._numbers, choices)

    def at_first(self, amounts: tf.Tensor) -> tf.Tensor:
        """Sum `[batch, any, positions]` amounts at the first position that writes the same."""
        sums = tf.math.unsorted_segment_sum(tf.transpose(amounts, [0, 2, 1]), self._firsts, self._cells)
        return tf.transpose(tf.reshape(sums, self._by_row), [0, 2, 1])


def choices_to_tokens(choices: tf.Tensor, source: Source, vocabulary_size: int) -> Tokens:
    """Return the `word`, `key`, `phrase` and `form` (from 1) of `[batch, any]` choices, numbered over all words."""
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

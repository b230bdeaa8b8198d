"""The likelihood of a token that a word or several positions may write."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_WORD
from keras_dcnlg.tensors.ops import floats
from keras_dcnlg.tensors.types import IMPOSSIBLE, Logits, Source, Tokens


class TextLosses(NamedTuple):
    """What `Generator.text_losses` returns. Each is `[batch, steps]`, and 0 or false on padding."""

    loss: tf.Tensor  # What training minimises.
    nll: tf.Tensor  # The negative log-likelihood, which is reported.
    mask: tf.Tensor


def token_losses(logits: Logits, target: Tokens, source: Source) -> tuple[tf.Tensor, tf.Tensor]:
    """Return each token's negative log-likelihood, and for label smoothing the mean of that over all words.

    Both are `[batch, steps]`, and 0 on padding. One softmax covers words, positions and forms, and the likelihood sums
    over every choice that writes the token.
    """
    word_total, word_logit, word_mean = _summarise(logits["words"], target["word"])
    pointing = tf.concat([logits["positions"], logits["forms"]], axis=-1)
    total = tf.reduce_logsumexp(tf.concat([word_total[..., None], pointing], axis=-1), axis=-1)
    keys = tf.concat([source["key"], source["form_key"]], axis=-1)[:, None]
    phrases = tf.concat([tf.zeros_like(source["key"]), source["form_phrase"]], axis=-1)[:, None]
    writes = (keys > 0) & (keys == target["key"][..., None]) & (phrases == target["phrase"][..., None])
    by_position = tf.where(writes, pointing, IMPOSSIBLE)
    only_copied = (target["key"] > 0) & (target["word"] < FIRST_WORD)
    by_word = tf.where(only_copied, IMPOSSIBLE, word_logit)
    right = tf.reduce_logsumexp(tf.concat([by_word[..., None], by_position], axis=-1), axis=-1)
    present = floats(target["word"] > 0)
    return (total - right) * present, (total - word_mean) * present


def _summarise(logits: tf.Tensor, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return the log-sum-exp of the logits, the logit of `words`, and the mean logit."""
    size = logits.shape[-1]
    flat_words = tf.reshape(words, [-1])

    # These are the largest tensors in training. The fused op and a hand-made gradient pass over them half as often.
    @tf.custom_gradient
    def summarise(flat: tf.Tensor) -> tuple[tuple[tf.Tensor, ...], Callable[..., tf.Tensor]]:
        loss, slope = tf.raw_ops.SparseSoftmaxCrossEntropyWithLogits(features=flat, labels=flat_words)
        cells = tf.stack([tf.range(tf.size(flat_words)), flat_words], axis=-1)
        picked = tf.gather_nd(flat, cells)

        def gradient(of_total: tf.Tensor, of_picked: tf.Tensor, of_mean: tf.Tensor) -> tf.Tensor:
            spread = slope * of_total[:, None] + of_mean[:, None] / size
            return tf.tensor_scatter_nd_add(spread, cells, of_total + of_picked)

        return (loss + picked, picked, tf.reduce_mean(flat, axis=-1)), gradient

    total, picked, mean = (tf.reshape(part, tf.shape(words)) for part in summarise(tf.reshape(logits, [-1, size])))
    return total, picked, mean

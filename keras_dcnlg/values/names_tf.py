"""`names.py` in the graph."""

import tensorflow as tf

from keras_dcnlg.tensors.ops import joined_rows, split_at
from keras_dcnlg.values.names import CAPITALISED, HYPHEN, KEBAB_CASE, SPACING, URI


def name_phrases(names: tf.Tensor) -> tf.Tensor:
    """Return the `name_phrase` of each of `[names]`."""
    spaced = tf.strings.regex_replace(names, URI, r"\1")
    is_kebab = tf.strings.regex_full_match(spaced, KEBAB_CASE)
    spaced = tf.where(is_kebab, tf.strings.regex_replace(spaced, HYPHEN, r"\1 "), spaced)
    for pattern, rewrite in SPACING:
        spaced = tf.strings.regex_replace(spaced, pattern, rewrite)
    split = split_at(spaced, " ", " ")
    words = split.flat_values
    words = tf.where(tf.strings.regex_full_match(words, CAPITALISED), tf.strings.lower(words, encoding="utf-8"), words)
    return tf.where(spaced == "", names, joined_rows(split.with_flat_values(words)))

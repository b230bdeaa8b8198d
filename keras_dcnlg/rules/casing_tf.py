"""`casing.py` in the graph."""

import tensorflow as tf

from keras_dcnlg.rules.casing import ONE_CASE, Case
from keras_dcnlg.tensors.ragged import joined_rows


def write_all_in_case(values: tf.Tensor, case: Case) -> tf.Tensor:
    """Return strings of any shape in lower case, or with a capital at the start of each word."""
    lowered = tf.strings.lower(values, encoding="utf-8")
    if case == "lower":
        return lowered
    words = tf.strings.split(tf.reshape(lowered, [-1]), " ")
    # As a separator, a space at the start would be lost.
    spaced = joined_rows(words.with_flat_values(" " + capitalised(words.flat_values)))
    titled = tf.strings.substr(spaced, 1, -1)
    return tf.where(tf.strings.regex_full_match(values, ONE_CASE), tf.reshape(titled, tf.shape(values)), values)


def capitalised(texts: tf.Tensor) -> tf.Tensor:
    """Return each string with its first letter in upper case."""
    initial = tf.strings.regex_replace(texts, r"(?s)^(.).*", r"\1")
    rest = tf.strings.regex_replace(texts, r"(?s)^.", "", replace_global=False)
    return tf.strings.upper(initial, encoding="utf-8") + rest

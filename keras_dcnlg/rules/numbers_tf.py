"""`numbers.py` in the graph."""

import tensorflow as tf

from keras_dcnlg.rules.numbers import PLAIN_NUMBER, NumberStyle

MOST_GROUPS = 5


def write_numbers(values: tf.Tensor, style: NumberStyle) -> tf.Tensor:
    """Rewrite the plain numbers among the strings in a style, and leave the others."""
    whole = tf.strings.regex_replace(values, r"\..*", "")
    fraction = tf.strings.regex_replace(values, r"^[^.]*\.?", "", replace_global=False)
    if style.decimals is not None:
        fraction = tf.strings.regex_replace(fraction, "0+$", "")
        for length in range(style.decimals):
            fraction = tf.where(tf.strings.length(fraction) == length, fraction + "0", fraction)
    for _ in range(MOST_GROUPS if style.group else 0):
        whole = tf.strings.regex_replace(whole, r"^(-?\d+)(\d{3})", rf"\1{style.group}\2")
    written = whole + tf.where(fraction == "", "", style.decimal + fraction)
    return tf.where(tf.strings.regex_full_match(values, PLAIN_NUMBER), written, values)

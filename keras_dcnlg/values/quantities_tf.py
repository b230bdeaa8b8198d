"""`quantities.py` in the graph."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.values.decimals_tf import Decimals, decimals, integers, power_of_ten
from keras_dcnlg.values.quantities import DIGITS, FLOAT_DIGITS, HAS_DIGITS, NOT_IN_UNIT_KEY, QUANTITY, SIGN_REWRITES


class Quantities(NamedTuple):
    """The fields of `Quantity`, each in the cells' shape. A cell that is no number is not `number.is_defined`."""

    number: Decimals
    decimals: tf.Tensor
    currency: tf.Tensor
    unit: tf.Tensor


def read_quantities(cells: tf.Tensor, has_decimal_comma: tf.Tensor | bool = False) -> Quantities:
    """Return what `read_quantity` does for each cell."""
    replace, matches = tf.strings.regex_replace, tf.strings.regex_full_match
    for pattern, rewrite in SIGN_REWRITES:
        cells = replace(cells, pattern, rewrite)
    swapped = replace(replace(replace(cells, r"\.", "\uffff"), ",", "."), "\uffff", ",")
    usual, other = tf.where(has_decimal_comma, swapped, cells), tf.where(has_decimal_comma, cells, swapped)
    cells = tf.where(matches(usual, QUANTITY), usual, other)
    is_number = matches(cells, QUANTITY) & matches(cells, HAS_DIGITS)
    cells = tf.where(is_number, cells, "0")
    # Capturing groups is slow, so one pass takes all six. Only the last could have a bar.
    groups = replace(tf.reshape(cells, [-1]), f"^{QUANTITY}$", r"\1|\2|\3|\4|\5|\6")
    groups = tf.reshape(tf.raw_ops.StringSplitV2(input=groups, sep="|", maxsplit=5).values, [-1, 6])
    sign, currency, whole, fraction, exponent, unit = (
        tf.ensure_shape(tf.reshape(one, tf.shape(cells)), cells.shape) for one in tf.unstack(groups, 6, axis=1)
    )

    digits = replace(whole + fraction, "^[^1-9]+|[^0-9]", "")
    significant = replace(digits, "0+$", "")
    count, given = _length(significant), _length(fraction)
    is_number &= tf.where(given > 0, count <= FLOAT_DIGITS, count <= DIGITS)
    noise = power_of_ten(count - DIGITS)
    mantissa = (integers(significant) + noise // 2) // noise * noise
    number = decimals(
        tf.where(sign == "", mantissa, -mantissa), integers(exponent) - given + _length(digits) - count, is_number
    )
    given = tf.minimum(given, DIGITS) * tf.cast((exponent == "") & (count <= DIGITS), tf.int64)
    keys = (tf.strings.lower(replace(one, NOT_IN_UNIT_KEY, ""), encoding="utf-8") for one in (currency, unit))
    return Quantities(number, given, *keys)


def _length(strings: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.length(strings), tf.int64)

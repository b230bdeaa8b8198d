"""`quantities.py` in the graph, with decimal arithmetic. Floats would round 2.675 down."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.values.quantities import DIGITS, FLOAT_DIGITS, HAS_DIGITS, NOT_IN_UNIT_KEY, QUANTITY, SIGN_REWRITES

POWERS = 10 ** np.arange(19, dtype="int64")
_ZERO_EXPONENT = -1000  # Below any other, so that a zero never sets the scale of a sum.
_GUARD = 3  # The digits that an int64 has room for beyond `DIGITS`.


class Decimals(NamedTuple):
    """Numbers as `mantissa * 10 ** exponent`, in int64 tensors of one shape. A mantissa is 0 or has `DIGITS` digits."""

    mantissa: tf.Tensor
    exponent: tf.Tensor
    is_defined: tf.Tensor


def decimals(mantissa: tf.Tensor, exponent: tf.Tensor | int, is_defined: tf.Tensor) -> Decimals:
    """Return the numbers with these mantissas, cut or padded to `DIGITS` digits."""
    size = tf.abs(mantissa)
    excess = tf.reduce_sum(tf.cast(size[..., None] >= POWERS, tf.int64), axis=-1) - DIGITS
    mantissa = tf.sign(mantissa) * (size // power_of_ten(excess) * power_of_ten(-excess))
    return Decimals(mantissa, tf.where(mantissa == 0, np.int64(_ZERO_EXPONENT), exponent + excess), is_defined)


def power_of_ten(exponent: tf.Tensor) -> tf.Tensor:
    """Return 10 to these powers: 1 for any below 0, and for any that is too high the greatest that fits."""
    return tf.gather(POWERS, tf.minimum(tf.maximum(exponent, 0), len(POWERS) - 1))


def negated(number: Decimals) -> Decimals:
    return number._replace(mantissa=-number.mantissa)


def add(first: Decimals, second: Decimals) -> Decimals:
    exponent = tf.maximum(first.exponent, second.exponent) - _GUARD
    # Digits of the smaller number that fall away must move the sum towards zero, as cutting the exact sum would.
    sign = tf.sign(tf.where(first.exponent > second.exponent, first.mantissa, second.mantissa))
    aligned = [
        sign * one.mantissa * power_of_ten(one.exponent - exponent) // power_of_ten(exponent - one.exponent)
        for one in (first, second)
    ]
    return decimals(sign * (aligned[0] + aligned[1]), exponent, first.is_defined & second.is_defined)


def multiply(first: Decimals, second: Decimals) -> Decimals:
    half, kept = 10**8, 10**4  # The product is worked out in digits of base `half`, and its last twelve are cut.
    (high, low), (other_high, other_low) = (
        (tf.abs(one.mantissa) // half, tf.abs(one.mantissa) % half) for one in (first, second)
    )
    middle = high * other_low + low * other_high + low * other_low // half
    product = high * other_high * kept + middle // (half // kept)
    sign = tf.sign(first.mantissa) * tf.sign(second.mantissa)
    return decimals(sign * product, first.exponent + second.exponent + 12, first.is_defined & second.is_defined)


def divide(first: Decimals, second: Decimals) -> Decimals:
    divisor = tf.maximum(tf.abs(second.mantissa), 1)
    quotient, rest = tf.abs(first.mantissa) // divisor, tf.abs(first.mantissa) % divisor
    for _ in range(DIGITS // _GUARD):
        rest *= 10**_GUARD
        quotient, rest = quotient * 10**_GUARD + rest // divisor, rest % divisor
    sign = tf.sign(first.mantissa) * tf.sign(second.mantissa)
    is_defined = first.is_defined & second.is_defined & (second.mantissa != 0)
    return decimals(sign * quotient, first.exponent - second.exponent - DIGITS, is_defined)


def rounded(number: Decimals, place: tf.Tensor) -> Decimals:
    """Return the numbers rounded to multiples of `10 ** place`, with halves away from zero."""
    unit = power_of_ten(place - number.exponent)
    mantissa = tf.sign(number.mantissa) * ((tf.abs(number.mantissa) + unit // 2) // unit * unit)
    return decimals(mantissa, number.exponent, number.is_defined)


def magnitude(number: Decimals) -> tf.Tensor:
    """Return the place of each number's first digit: 2 for 350, and -1 for 0.4."""
    return number.exponent + DIGITS - 1


def choose(is_first: tf.Tensor, first: Decimals, second: Decimals) -> Decimals:
    return Decimals(*(tf.where(is_first, *both) for both in zip(first, second, strict=True)))


def integers(digits: tf.Tensor) -> tf.Tensor:
    """Return the int64 numbers that strings spell, and 0 for any other string."""
    return tf.strings.to_number(tf.where(tf.strings.regex_full_match(digits, "-?[0-9]{1,18}"), digits, "0"), tf.int64)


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

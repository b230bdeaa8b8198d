"""`quantities.py` in the graph, with exact decimal arithmetic. Floats would round 2.675 down."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.values.quantities import (
    ARITHMETIC,
    DIGITS,
    FLOAT_DIGITS,
    HAS_DIGITS,
    NOT_IN_UNIT_KEY,
    QUANTITY,
    SIGN_REWRITES,
)

POWERS = 10 ** np.arange(19, dtype="int64")
_ZERO_EXPONENT = -1000  # Below any other, so that a zero never sets the scale of a sum.
_GUARD = 3  # The digits that an int64 has room for beyond `DIGITS`.


@dataclass(frozen=True)
class Decimals:
    """Numbers as `mantissa * 10 ** exponent`, in int64 tensors of one shape. A mantissa is 0 or has `DIGITS` digits.

    The operators give what Python's `Decimal` gives under `quantities.ARITHMETIC`.
    """

    mantissa: tf.Tensor
    exponent: tf.Tensor
    is_defined: tf.Tensor

    def __neg__(self) -> "Decimals":
        return replace(self, mantissa=-self.mantissa)

    def __abs__(self) -> "Decimals":
        return replace(self, mantissa=tf.abs(self.mantissa))

    def __add__(self, other: "Decimals | int") -> "Decimals":
        other = _operand(other)
        exponent = tf.maximum(self.exponent, other.exponent) - _GUARD
        # Digits of the smaller number that fall away must move the sum towards zero, as cutting the exact sum would.
        sign = tf.sign(tf.where(self.exponent > other.exponent, self.mantissa, other.mantissa))
        left, right = (
            sign * term.mantissa * power_of_ten(term.exponent - exponent) // power_of_ten(exponent - term.exponent)
            for term in (self, other)
        )
        return decimals(sign * (left + right), exponent, self.is_defined & other.is_defined)

    def __mul__(self, other: "Decimals | int") -> "Decimals":
        other = _operand(other)
        half, kept = 10**8, 10**4  # Long multiplication in base `half`. The product's last twelve digits are cut.
        (high, low), (other_high, other_low) = (
            (size // half, size % half) for size in (tf.abs(self.mantissa), tf.abs(other.mantissa))
        )
        middle = high * other_low + low * other_high + low * other_low // half
        product = high * other_high * kept + middle // (half // kept)
        sign = tf.sign(self.mantissa) * tf.sign(other.mantissa)
        return decimals(sign * product, self.exponent + other.exponent + 12, self.is_defined & other.is_defined)

    def __truediv__(self, other: "Decimals | int") -> "Decimals":
        other = _operand(other)
        divisor = tf.maximum(tf.abs(other.mantissa), 1)
        quotient, rest = tf.abs(self.mantissa) // divisor, tf.abs(self.mantissa) % divisor
        for _ in range(DIGITS // _GUARD):  # Long division, `_GUARD` digits at a time.
            rest *= 10**_GUARD
            quotient, rest = quotient * 10**_GUARD + rest // divisor, rest % divisor
        sign = tf.sign(self.mantissa) * tf.sign(other.mantissa)
        is_defined = self.is_defined & other.is_defined & (other.mantissa != 0)
        return decimals(sign * quotient, self.exponent - other.exponent - DIGITS, is_defined)

    def __sub__(self, other: "Decimals | int") -> "Decimals":
        return self + -other

    def __rsub__(self, other: int) -> "Decimals":
        return -self + other

    def __rtruediv__(self, other: int) -> "Decimals":
        return _operand(other) / self

    __radd__, __rmul__ = __add__, __mul__

    @property
    def magnitude(self) -> tf.Tensor:
        """The place of each number's first digit: 2 for 350, and -1 for 0.4."""
        return self.exponent + DIGITS - 1

    def rounded(self, place: tf.Tensor) -> "Decimals":
        """Return the numbers rounded to multiples of `10 ** place`, with halves away from zero."""
        unit = power_of_ten(place - self.exponent)
        mantissa = tf.sign(self.mantissa) * ((tf.abs(self.mantissa) + unit // 2) // unit * unit)
        return decimals(mantissa, self.exponent, self.is_defined)

    def only_where(self, is_defined: tf.Tensor) -> "Decimals":
        return replace(self, is_defined=self.is_defined & is_defined)


def decimals(mantissa: tf.Tensor, exponent: tf.Tensor | int, is_defined: tf.Tensor) -> Decimals:
    """Return the numbers with these mantissas, cut or padded to `DIGITS` digits."""
    size = tf.abs(mantissa)
    excess = tf.reduce_sum(tf.cast(size[..., None] >= POWERS, tf.int64), axis=-1) - DIGITS
    mantissa = tf.sign(mantissa) * (size // power_of_ten(excess) * power_of_ten(-excess))
    return Decimals(mantissa, tf.where(mantissa == 0, np.int64(_ZERO_EXPONENT), exponent + excess), is_defined)


def constants(numbers: Sequence[Decimal]) -> Decimals:
    """Return Python's numbers as `[numbers]` tensors."""
    exponents = [number.adjusted() + 1 - DIGITS if number else _ZERO_EXPONENT for number in numbers]
    mantissas = [int(ARITHMETIC.plus(number).scaleb(-place)) for number, place in zip(numbers, exponents, strict=True)]
    return Decimals(tf.constant(mantissas, tf.int64), tf.constant(exponents, tf.int64), tf.fill([len(numbers)], True))


def _operand(number: Decimals | int) -> Decimals:
    return number if isinstance(number, Decimals) else constants([Decimal(number)])


def power_of_ten(exponent: tf.Tensor) -> tf.Tensor:
    """Return `10 ** exponent`, with the exponent clipped to between 0 and the greatest that an int64 holds."""
    return tf.gather(POWERS, tf.minimum(tf.maximum(exponent, 0), len(POWERS) - 1))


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
    substitute, matches = tf.strings.regex_replace, tf.strings.regex_full_match
    for pattern, rewrite in SIGN_REWRITES:
        cells = substitute(cells, pattern, rewrite)
    swapped = substitute(substitute(substitute(cells, r"\.", "\uffff"), ",", "."), "\uffff", ",")
    usual, other = tf.where(has_decimal_comma, swapped, cells), tf.where(has_decimal_comma, cells, swapped)
    cells = tf.where(matches(usual, QUANTITY), usual, other)
    is_number = matches(cells, QUANTITY) & matches(cells, HAS_DIGITS)
    cells = tf.where(is_number, cells, "0")
    # Capturing groups is slow, so one pass joins all six with "|". Only the last could contain that sign.
    groups = substitute(tf.reshape(cells, [-1]), f"^{QUANTITY}$", r"\1|\2|\3|\4|\5|\6")
    groups = tf.reshape(tf.raw_ops.StringSplitV2(input=groups, sep="|", maxsplit=5).values, [-1, 6])
    sign, currency, whole, fraction, exponent, unit = (
        tf.ensure_shape(tf.reshape(group, tf.shape(cells)), cells.shape) for group in tf.unstack(groups, 6, axis=1)
    )

    digits = substitute(whole + fraction, "^[^1-9]+|[^0-9]", "")
    significant = substitute(digits, "0+$", "")
    count, given = _length(significant), _length(fraction)
    is_number &= tf.where(given > 0, count <= FLOAT_DIGITS, count <= DIGITS)
    noise = power_of_ten(count - DIGITS)
    mantissa = (integers(significant) + noise // 2) // noise * noise
    number = decimals(
        tf.where(sign == "", mantissa, -mantissa), integers(exponent) - given + _length(digits) - count, is_number
    )
    given = tf.minimum(given, DIGITS) * tf.cast((exponent == "") & (count <= DIGITS), tf.int64)
    keys = (tf.strings.lower(substitute(affix, NOT_IN_UNIT_KEY, ""), encoding="utf-8") for affix in (currency, unit))
    return Quantities(number, given, *keys)


def _length(strings: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.length(strings), tf.int64)

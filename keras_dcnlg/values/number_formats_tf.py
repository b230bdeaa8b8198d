"""`number_formats.py` in the graph. One set of ops serves all formats, whose settings are looked up for each number."""

from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np
import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.number_formats import MOST_PLACES, NumberFormat
from keras_dcnlg.values.numerals import ORDINALS_BELOW, Scale, number_words, ordinal_endings, singular_pattern
from keras_dcnlg.values.quantities import ARITHMETIC, DIGITS
from keras_dcnlg.values.quantities_tf import Decimals, Quantities, choose, integers, magnitude, multiply, rounded

_ZEROS = ["0" * count for count in range(MOST_PLACES + DIGITS + 1)]
_UNROUNDED = 100  # As a number of digits or of decimals, it keeps them all.


def constants(numbers: Sequence[Decimal]) -> Decimals:
    """Return numbers of Python's as `[numbers]` tensors."""
    exponents = [number.adjusted() + 1 - DIGITS if number else -1000 for number in numbers]
    mantissas = [int(ARITHMETIC.plus(one).scaleb(-place)) for one, place in zip(numbers, exponents, strict=True)]
    return Decimals(tf.constant(mantissas, tf.int64), tf.constant(exponents, tf.int64), tf.fill([len(numbers)], True))


def write_numbers(
    quantities: Quantities, which: tf.Tensor, formats: Sequence[NumberFormat], language: Language
) -> tf.Tensor:
    """Return each number in the format whose index is `which`; "" where there is none, or the format cannot take it."""

    def setting(of: Callable[[NumberFormat], object]) -> tf.Tensor:
        values = [of(format) for format in formats]
        return tf.gather(np.array(values, "int64") if type(values[0]) is int else values, which)

    number = quantities.number
    if any(format.factor != 1 for format in formats):
        of_percents = [format.factor / 100 if format.is_percent else format.factor for format in formats]
        factors = constants([*(format.factor for format in formats), *of_percents])
        place = which + len(formats) * tf.cast(quantities.unit == "%", tf.int32)
        number = multiply(number, Decimals(*(tf.gather(cells, place) for cells in factors)))
    if any(format.digits for format in formats):
        number = rounded(number, magnitude(number) + 1 - setting(lambda one: one.digits or _UNROUNDED))
    if any(format.most_decimals is not None for format in formats):
        most = setting(lambda one: _UNROUNDED if one.most_decimals is None else one.most_decimals)
        number = rounded(number, _scales_of(number, which, formats)[0] - most)
    is_written = number.is_defined & ((number.mantissa == 0) | (tf.abs(magnitude(number)) < MOST_PLACES))
    power, singular, plural = _scales_of(number, which, formats)
    zero = Decimals(0 * number.mantissa, 0 * number.exponent, is_written)
    whole, fraction = _digits(
        choose(is_written & (number.mantissa != 0), number._replace(exponent=number.exponent - power), zero)
    )
    is_negative = (number.mantissa < 0) & ~setting(lambda one: one.is_unsigned)
    is_count, is_ordinal = ~is_negative & (fraction == "") & (power == 0), setting(lambda one: one.is_ordinal)

    least = tf.where((power > 0) | ~setting(lambda one: bool(one.scales)), setting(lambda one: one.least_decimals), 0)
    least = tf.where(setting(lambda one: one.keeps_zeros), quantities.decimals, least)
    least = tf.where(setting(lambda one: one.has_cents) & (fraction != ""), tf.maximum(least, 2), least)
    fraction += tf.gather(_ZEROS, tf.maximum(least - tf.cast(tf.strings.length(fraction), tf.int64), 0))
    grouped = _grouped(whole, which, formats)
    text = grouped + tf.where(fraction == "", "", setting(lambda one: one.point) + fraction)
    text += tf.where(tf.strings.regex_full_match(text, singular_pattern(language)), singular, plural)
    if any(format.is_ordinal or format.words_below for format in formats):
        count = integers(whole)
        ending = tf.gather(ordinal_endings(language), tf.where(count < ORDINALS_BELOW, count, 100 + count % 100))
        text, is_written = tf.where(is_ordinal, grouped + ending, text), is_written & (is_count | ~is_ordinal)
        for kind in {format.is_ordinal for format in formats if format.words_below}:
            words, is_word = number_words(language, kind), is_count & (count < setting(lambda one: one.words_below))
            text = tf.where(is_word & (is_ordinal == kind), tf.gather(words, tf.minimum(count, len(words) - 1)), text)
    parts = [tf.where(is_negative, "-", ""), setting(lambda one: one.prefix), text, setting(lambda one: one.suffix)]
    return tf.where(is_written, tf.strings.join(parts), "")


def _scales_of(number: Decimals, which: tf.Tensor, formats: Sequence[NumberFormat]) -> list[tf.Tensor]:
    """Return the fields of each number's `Scale`."""
    width = 1 + max(len(format.scales) for format in formats)
    rows = [[Scale(0, "", ""), *one.scales, *[Scale(_UNROUNDED, "", "")] * width][:width] for one in formats]
    powers = np.array([[scale.power for scale in row] for row in rows], "int64")
    reached = tf.gather(powers[:, 1:], which) <= magnitude(number)[..., None]
    place = which * width + tf.reduce_sum(tf.cast(reached, tf.int32), axis=-1)
    words = ([scale[field] for row in rows for scale in row] for field in (1, 2))
    return [tf.gather(cells, place) for cells in (powers.ravel(), *words)]


def _digits(number: Decimals) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the digits before and after each number's point, with no needless zeros."""
    size = len(_ZEROS) - 1
    exponent = tf.cast(tf.minimum(tf.maximum(number.exponent, -size), size), tf.int32)
    padded = tf.strings.join(
        [_ZEROS[-1], tf.as_string(tf.abs(number.mantissa)), tf.gather(_ZEROS, tf.maximum(exponent, 0))]
    )
    point = tf.strings.length(padded) + tf.minimum(exponent, 0)
    whole = tf.strings.regex_replace(tf.strings.substr(padded, 0 * point, point), "^0+([0-9])", r"\1")
    return whole, tf.strings.regex_replace(tf.strings.substr(padded, point, 0 * point + size), "0+$", "")


def _grouped(whole: tf.Tensor, which: tf.Tensor, formats: Sequence[NumberFormat]) -> tf.Tensor:
    grouped = whole
    for group, is_indian in dict.fromkeys((format.group, format.is_indian) for format in formats if format.group):
        size, marked = 3 - is_indian, tf.strings.regex_replace(whole, "^([0-9]+)([0-9]{3})$", r"\1,\2")
        for _ in range((MOST_PLACES - 3) // size):
            marked = tf.strings.regex_replace(marked, f"^([0-9]+)([0-9]{{{size}}}),", r"\1,\2,")
        is_own = tf.gather([(one.group, one.is_indian) == (group, is_indian) for one in formats], which)
        grouped = tf.where(is_own, tf.strings.regex_replace(marked, ",", group.replace("\\", r"\\")), grouped)
    return grouped

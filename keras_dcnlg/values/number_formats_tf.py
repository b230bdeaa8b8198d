"""`number_formats.py` in the graph. One set of ops serves all formats, whose settings are looked up for each number."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.number_formats import MOST_PLACES, NumberFormat
from keras_dcnlg.values.numerals import ORDINALS_BELOW, Scale, number_words, ordinal_endings, singular_pattern
from keras_dcnlg.values.quantities import DIGITS
from keras_dcnlg.values.quantities_tf import Decimals, Quantities, constants, integers

_ZEROS = ["0" * count for count in range(MOST_PLACES + DIGITS + 1)]
_UNROUNDED = 100  # As a number of digits or of decimals, it keeps them all.


def write_numbers(
    quantities: Quantities, which: tf.Tensor, formats: Sequence[NumberFormat], language: Language
) -> tf.Tensor:
    """Return each number in the format whose index is `which`; "" where there is none, or the format cannot take it.

    The steps are those of `NumberFormat.write`. A step that no format needs adds no ops to the graph.
    """

    def setting(name: str) -> tf.Tensor:
        values = [_UNROUNDED if (value := getattr(format, name)) is None else value for format in formats]
        return tf.gather(np.array(values, "int64") if type(values[0]) is int else values, which)

    number = quantities.number
    if any(format.factor != 1 for format in formats):
        of_percents = [format.factor / 100 if format.is_percent else format.factor for format in formats]
        factors = constants([*(format.factor for format in formats), *of_percents])
        place = which + len(formats) * tf.cast(quantities.unit == "%", tf.int32)
        number *= Decimals(tf.gather(factors.mantissa, place), tf.gather(factors.exponent, place), number.is_defined)
    if any(format.digits for format in formats):
        digits = setting("digits")
        number = number.rounded(number.magnitude + 1 - tf.where(digits > 0, digits, _UNROUNDED))
    if any(format.most_decimals is not None for format in formats):
        number = number.rounded(_scales_of(number, which, formats)[0] - setting("most_decimals"))
    is_written = number.is_defined & ((number.mantissa == 0) | (tf.abs(number.magnitude) < MOST_PLACES))
    power, singular, plural = _scales_of(number, which, formats)
    whole, fraction = _digits(number.mantissa * tf.cast(is_written, tf.int64), number.exponent - power)
    is_negative = (number.mantissa < 0) & ~setting("is_unsigned")
    is_count, is_ordinal = ~is_negative & (fraction == "") & (power == 0), setting("is_ordinal")

    is_padded = (power > 0) | tf.gather([not format.scales for format in formats], which)
    least = tf.where(is_padded, setting("least_decimals"), 0)
    least = tf.where(setting("keeps_zeros"), quantities.decimals, least)
    least = tf.where(setting("has_cents") & (fraction != ""), tf.maximum(least, 2), least)
    fraction += tf.gather(_ZEROS, tf.maximum(least - tf.cast(tf.strings.length(fraction), tf.int64), 0))
    grouped = _grouped(whole, which, formats)
    text = grouped + tf.where(fraction == "", "", setting("point") + fraction)
    text += tf.where(tf.strings.regex_full_match(text, singular_pattern(language)), singular, plural)
    if any(format.is_ordinal or format.words_below for format in formats):
        count = integers(whole)
        ending = tf.gather(ordinal_endings(language), tf.where(count < ORDINALS_BELOW, count, 100 + count % 100))
        text, is_written = tf.where(is_ordinal, grouped + ending, text), is_written & (is_count | ~is_ordinal)
        for kind in {format.is_ordinal for format in formats if format.words_below}:
            words, is_word = number_words(language, kind), is_count & (count < setting("words_below"))
            text = tf.where(is_word & (is_ordinal == kind), tf.gather(words, tf.minimum(count, len(words) - 1)), text)
    parts = [tf.where(is_negative, "-", ""), setting("prefix"), text, setting("suffix")]
    return tf.where(is_written, tf.strings.join(parts), "")


def _scales_of(number: Decimals, which: tf.Tensor, formats: Sequence[NumberFormat]) -> list[tf.Tensor]:
    """Return the power, the singular and the plural of each number's `Scale`."""
    width = 1 + max(len(format.scales) for format in formats)
    rows = [[Scale(0, "", ""), *format.scales, *[Scale(_UNROUNDED, "", "")] * width][:width] for format in formats]
    powers = np.array([[scale.power for scale in row] for row in rows], "int64")
    reached = tf.gather(powers[:, 1:], which) <= number.magnitude[..., None]
    place = which * width + tf.reduce_sum(tf.cast(reached, tf.int32), axis=-1)
    words = ([scale[field] for row in rows for scale in row] for field in (1, 2))
    return [tf.gather(cells, place) for cells in (powers.ravel(), *words)]


def _digits(mantissa: tf.Tensor, exponent: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the digits before and after each number's point, with no needless zeros."""
    size = len(_ZEROS) - 1
    exponent = tf.cast(tf.minimum(tf.maximum(exponent, -size), size), tf.int32)
    padded = _ZEROS[-1] + tf.as_string(tf.abs(mantissa)) + tf.gather(_ZEROS, tf.maximum(exponent, 0))
    point = tf.strings.length(padded) + tf.minimum(exponent, 0)
    whole = tf.strings.regex_replace(tf.strings.substr(padded, 0 * point, point), "^0+([0-9])", r"\1")
    return whole, tf.strings.regex_replace(tf.strings.substr(padded, point, 0 * point + size), "0+$", "")


def _grouped(whole: tf.Tensor, which: tf.Tensor, formats: Sequence[NumberFormat]) -> tf.Tensor:
    grouped = whole
    for group, is_indian in dict.fromkeys((format.group, format.is_indian) for format in formats if format.group):
        size, marked = 3 - is_indian, tf.strings.regex_replace(whole, "^([0-9]+)([0-9]{3})$", r"\1,\2")
        for _ in range((MOST_PLACES - 3) // size):
            marked = tf.strings.regex_replace(marked, f"^([0-9]+)([0-9]{{{size}}}),", r"\1,\2,")
        uses_it = tf.gather([(format.group, format.is_indian) == (group, is_indian) for format in formats], which)
        grouped = tf.where(uses_it, tf.strings.regex_replace(marked, ",", group.replace("\\", r"\\")), grouped)
    return grouped

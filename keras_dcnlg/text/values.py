"""What a value looks like, and how to write one that training never showed."""

import string

import tensorflow as tf

from keras_dcnlg.alignment import dates

_NUMBER = r"[-+]?\d[\d.,]*"
# The first pattern that fits names the shape; a value that fits none is a name. Zero is padding.
_SHAPES = (
    dates.ISO_DATE,
    r"1\d{3}|20\d\d",
    _NUMBER,
    rf"{_NUMBER} ?\([^()]*\)|{_NUMBER} \p{{Ll}}.*",
    r"\S*\d\S*",
    r"(?s)\p{Ll}.*",
    r"(?s).*,.*,.*",
    r".*, .*",
)
SHAPE_COUNT = 2 * (len(_SHAPES) + 1) + 1  # Each shape, quoted or not.


def shape_of(values: tf.Tensor) -> tf.Tensor:
    plain = tf.strings.regex_replace(_unquoted(values), "_", " ")
    shape = tf.fill(tf.shape(values), len(_SHAPES))
    for number, pattern in reversed(list(enumerate(_SHAPES))):
        shape = tf.where(tf.strings.regex_full_match(plain, pattern), number, shape)
    return 1 + 2 * shape + tf.cast(tf.strings.substr(values, 0, 1) == '"', tf.int32)


def write_by_rule(values: tf.Tensor, date_style: str, drop_point_zero: bool) -> tf.Tensor:
    """Turn `Ares_(band)` into "Ares", `"52.0"(minutes)` into "52 minutes", and an ISO date into `date_style`."""
    text = _unquoted(values)
    is_title = tf.strings.regex_full_match(text, r"[^_\s]\S*([^_\s]|_\([^()]*\))") & ~tf.strings.regex_full_match(
        text, r".*(://|@).*"
    )
    title = tf.strings.regex_replace(text, r"_\([^()]*\)(,|$)", r"\1")
    text = tf.where(is_title, tf.strings.regex_replace(title, "_+", " "), text)

    is_camel_unit = tf.strings.regex_full_match(text, rf"{_NUMBER} ?\([a-z]{{2,}}([A-Z][a-z]{{2,}})+\)")
    text = tf.where(is_camel_unit, tf.strings.lower(tf.strings.regex_replace(text, "([A-Z])", r" \1")), text)
    text = tf.strings.regex_replace(text, rf"^({_NUMBER}) ?\((\pL[^()]*)\)$", r"\1 \2")
    if drop_point_zero:
        text = tf.strings.regex_replace(text, r"^(-?\d+)\.0( |$)", r"\1\2")

    is_date = tf.strings.regex_full_match(text, dates.ISO_DATE)
    return tf.where(is_date, _write_dates(tf.where(is_date, text, "2000-01-01"), date_style), text)


def _unquoted(values: tf.Tensor) -> tf.Tensor:
    values = tf.strings.regex_replace(values, r'^"([^"]+)" ?(\([^()]*\))$', r"\1 \2")
    return tf.strings.regex_replace(values, r'^"([^"]*[^"\s][^"]*)"$', r"\1")


def _write_dates(iso_dates: tf.Tensor, style: str) -> tf.Tensor:
    year, mm, dd = (tf.strings.substr(iso_dates, start, length) for start, length in ((0, 4), (5, 2), (8, 2)))
    month, day = (tf.strings.to_number(digits, tf.int32) for digits in (mm, dd))
    fields = {
        "year": year,
        "mm": mm,
        "dd": dd,
        "day": tf.as_string(day),
        "ordinal": tf.gather([dates.ordinal(number) for number in range(32)], day),
        "month": tf.gather(dates.MONTHS, month - 1),
    }
    return tf.strings.join([literal + fields[name] for literal, name, _, _ in string.Formatter().parse(style) if name])

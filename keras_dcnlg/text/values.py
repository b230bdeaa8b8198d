"""What a value looks like, and how to write one that training never showed."""

import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.rules.dates import ISO_DATE
from keras_dcnlg.rules.dates_tf import write_dates

_NUMBER = r"[-+]?\d[\d.,]*"
# The first pattern that fits names the shape; a value that fits none is a name. Zero is padding.
_SHAPES = (
    ISO_DATE,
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
    """Return the id of each value's shape. A date is a date with or without quotes."""
    plain = tf.strings.regex_replace(_unquoted(values), "_", " ")
    shape = tf.fill(tf.shape(values), len(_SHAPES))
    for number, pattern in reversed(list(enumerate(_SHAPES))):
        shape = tf.where(tf.strings.regex_full_match(plain, pattern), number, shape)
    is_quoted = (tf.strings.substr(values, 0, 1) == '"') & (shape > 0)
    return 1 + 2 * shape + tf.cast(is_quoted, tf.int32)


def write_by_rule(values: tf.Tensor, date_style: str, drop_point_zero: bool, language: Language) -> tf.Tensor:
    """Turn `Ares_(band)` into "Ares", `"52.0"(minutes)` into "52 minutes", and an ISO date into `date_style`."""
    text = _unquoted(values)
    is_title = tf.strings.regex_full_match(text, r"[^_\s]\S*([^_\s]|_\([^()]*\))") & ~tf.strings.regex_full_match(
        text, r".*(://|@|^www\.|\pL\.[a-z]{2,}/).*"
    )
    title = tf.strings.regex_replace(text, r"_\([^()]*\)(,|$)", r"\1")
    text = tf.where(is_title, tf.strings.regex_replace(title, "_+", " "), text)

    is_camel_unit = tf.strings.regex_full_match(text, rf"{_NUMBER} ?\([a-z]{{2,}}([A-Z][a-z]{{2,}})+\)")
    text = tf.where(is_camel_unit, tf.strings.lower(tf.strings.regex_replace(text, "([A-Z])", r" \1")), text)
    text = tf.strings.regex_replace(text, rf"^({_NUMBER}) ?\((\pL[^()]*)\)$", r"\1 \2")
    if drop_point_zero:
        text = tf.strings.regex_replace(text, r"^(-?\d+)\.0( |$)", r"\1\2")

    return write_dates(text, date_style, language)


def _unquoted(values: tf.Tensor) -> tf.Tensor:
    values = tf.strings.regex_replace(values, r'^"([^"]+)" ?(\([^()]*\))$', r"\1 \2")
    return tf.strings.regex_replace(values, r'^"([^"]*[^"\s][^"]*)"$', r"\1")

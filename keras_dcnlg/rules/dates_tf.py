"""`dates.py` in the graph."""

import string

import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.rules.dates import ISO_DATE, day_fields, month_fields


def write_dates(values: tf.Tensor, style: str, language: Language) -> tf.Tensor:
    """Rewrite the ISO dates among the strings in a style, and leave the others."""
    is_date = tf.strings.regex_full_match(values, ISO_DATE)
    dates = tf.where(is_date, values, "2000-01-01")
    month, day = (tf.strings.to_number(tf.strings.substr(dates, start, 2), tf.int32) for start in (5, 8))
    months = [month_fields(number, language) for number in range(1, 13)]
    days = [day_fields(number, language) for number in range(1, 32)]
    parts = []
    for literal, name, _, _ in string.Formatter().parse(style):
        parts.append(literal)
        if name == "year":
            parts.append(tf.strings.substr(dates, 0, 4))
        elif name:
            spellings, number = (months, month) if name in months[0] else (days, day)
            parts.append(tf.gather([fields[name] for fields in spellings], number - 1))
    return tf.where(is_date, tf.strings.join(parts), values)

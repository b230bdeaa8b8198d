"""`dates.py` in the graph."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.dates import ISO_DATE, SPELLINGS, TIME, DateFormat, day_fields, month_fields, month_numbers
from keras_dcnlg.values.quantities_tf import integers


class Dates(NamedTuple):
    """The int64 fields of `Date`, each in the cells' shape. All are 0 for a cell that is no date."""

    year: tf.Tensor
    month: tf.Tensor
    day: tf.Tensor


def read_dates(cells: tf.Tensor, orders: tf.Tensor | str, language: Language) -> Dates:
    """Return what `read_date` does for each cell."""
    replace = tf.strings.regex_replace
    cells = replace(tf.strings.lower(cells, encoding="utf-8"), TIME, "")
    spelt = tf.fill(tf.shape(cells), "||")
    for pattern, parts in reversed(SPELLINGS):
        spelt = tf.where(tf.strings.regex_full_match(cells, pattern), replace(cells, f"^{pattern}$", parts), spelt)
    year, month, day = (replace(spelt, r"^(.*)\|(.*)\|([0-9]*)\??$", rf"\{number}") for number in (1, 2, 3))
    is_either, is_open = tf.strings.regex_full_match(spelt, r".*\?"), tf.equal(orders, "")
    first, second = integers(day), integers(month)
    is_ambiguous = is_either & is_open & (tf.maximum(first, second) <= 12) & (first != second)
    is_turned = is_either & (tf.equal(orders, "mdy") | (is_open & (second > 12)))
    month, day = tf.where(is_turned, day, month), tf.where(is_turned, month, day)
    names = month_numbers(language)
    numbers = tf.cast(month[..., None] == list(names), tf.int64) * np.array(list(names.values()), "int64")
    date = Dates(integers(year), tf.reduce_max(numbers, axis=-1), integers(day))
    next_month = Dates(date.year + date.month // 12, date.month % 12 + 1, tf.ones_like(date.day))
    is_date = ~is_ambiguous & (date.year > 0) & ((month == "") | (date.month > 0))
    is_date &= (day == "") | ((date.day > 0) & (day_numbers(date) < day_numbers(next_month)))
    return Dates(*(part * tf.cast(is_date, tf.int64) for part in date))


def day_numbers(dates: Dates) -> tf.Tensor:
    """Return the days since 29 February of the year 0. A year that starts in March has its leap day last."""
    year, month = dates.year - tf.cast(dates.month < 3, tf.int64), (dates.month + 9) % 12
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + dates.day


def write_dates(dates: Dates, which: tf.Tensor, formats: Sequence[DateFormat], language: Language) -> tf.Tensor:
    """Return each date in the format whose index is `which`; "" where there is no date."""
    precision = tf.cast(tf.sign(dates.year) + tf.sign(dates.month) + tf.sign(dates.day), tf.int32)
    chosen = [format.coarser(parts, language) for format in formats for parts in (1, 2, 3)]
    distinct = list(dict.fromkeys(chosen))
    places = {"M": tf.maximum(dates.month - 1, 0), "d": tf.maximum(dates.day - 1, 0), "E": (day_numbers(dates) + 1) % 7}
    year, written = tf.as_string(dates.year), []
    for format in distinct:
        parts = [
            part[1:]
            if part[0] == "'"
            else year
            if part == "y"
            else tf.gather(format.names(part, language), places[part[0]])
            for part in format.parts
        ]
        written.append(tf.strings.join(parts))
    own = tf.gather(list(map(distinct.index, chosen)), 3 * which + tf.maximum(precision - 1, 0))
    is_own = (own[..., None] == tf.range(len(distinct))) & (precision > 0)[..., None]
    return tf.strings.reduce_join(tf.where(is_own, tf.stack(written, axis=-1), ""), axis=-1)


def time_between(start: Dates, end: Dates, unit: str) -> tuple[tf.Tensor, tf.Tensor]:
    """Return what `dates.time_between` does, and where that is defined."""
    has_days = start.day * end.day > 0
    if unit == "days":
        return day_numbers(end) - day_numbers(start), has_days
    months, days = 12 * (end.year - start.year) + end.month - start.month, tf.where(has_days, end.day - start.day, 0)
    whole = tf.abs(months) - tf.cast(months * days < 0, tf.int64)
    return tf.sign(months) * (whole if unit == "months" else whole // 12), start.month * end.month > 0


def respell_iso_dates(values: tf.Tensor, style: str, language: Language) -> tf.Tensor:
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

"""`dates.py` in the graph."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.dates import ISO_DATE, SPELLINGS, TIME, DateFormat, month_numbers
from keras_dcnlg.values.quantities_tf import Decimals, decimals, integers


class Dates(NamedTuple):
    """The int64 fields of `Date`, each in the cells' shape. All are 0 for a cell that is no date."""

    year: tf.Tensor
    month: tf.Tensor
    day: tf.Tensor

    @property
    def is_defined(self) -> tf.Tensor:
        return self.year > 0

    def until(self, end: "Dates", unit: str) -> Decimals:
        """Return what `Date.until` does."""
        has_days = self.day * end.day > 0
        if unit == "days":
            return decimals(day_numbers(end) - day_numbers(self), 0, has_days)
        months, days = 12 * (end.year - self.year) + end.month - self.month, tf.where(has_days, end.day - self.day, 0)
        whole = tf.abs(months) - tf.cast(months * days < 0, tf.int64)
        return decimals(tf.sign(months) * (whole if unit == "months" else whole // 12), 0, self.month * end.month > 0)


def read_dates(cells: tf.Tensor, orders: tf.Tensor | str, language: Language) -> Dates:
    """Return what `read_date` does for each cell."""
    replace = tf.strings.regex_replace
    cells = replace(tf.strings.lower(cells, encoding="utf-8"), TIME, "")
    spelt = tf.fill(tf.shape(cells), "||")
    for pattern, parts in reversed(SPELLINGS):
        spelt = tf.where(tf.strings.regex_full_match(cells, pattern), replace(cells, f"^{pattern}$", parts), spelt)
    year, month, day = (replace(spelt, r"^(.*)\|(.*)\|([0-9]*)\??$", rf"\{number}") for number in (1, 2, 3))
    may_be_turned, has_no_order = tf.strings.regex_full_match(spelt, r".*\?"), tf.equal(orders, "")
    first, second = integers(day), integers(month)
    is_ambiguous = may_be_turned & has_no_order & (tf.maximum(first, second) <= 12) & (first != second)
    is_turned = may_be_turned & (tf.equal(orders, "mdy") | (has_no_order & (second > 12)))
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
    written = tf.stack([_written(dates, format, language) for format in distinct], axis=-1)
    index = tf.gather(list(map(distinct.index, chosen)), 3 * which + tf.maximum(precision - 1, 0))
    is_chosen = (index[..., None] == tf.range(len(distinct))) & (precision > 0)[..., None]
    return tf.strings.reduce_join(tf.where(is_chosen, written, ""), axis=-1)


def respell_iso_dates(values: tf.Tensor, format: DateFormat, language: Language) -> tf.Tensor:
    """Rewrite the ISO dates among the strings in a format, and leave the others."""
    is_date = tf.strings.regex_full_match(values, ISO_DATE)
    iso = tf.where(is_date, values, "2000-01-01")
    # Every value of every request passes here, and `read_dates` takes many more ops.
    parts = (tf.strings.to_number(tf.strings.substr(iso, *span), tf.int64) for span in ((0, 4), (5, 2), (8, 2)))
    return tf.where(is_date, _written(Dates(*parts), format, language), values)


def _written(dates: Dates, format: DateFormat, language: Language) -> tf.Tensor:
    written = []
    for part in format.parts:
        if part[0] == "'":
            written.append(part[1:])
        elif part[0] == "y":
            written.append(tf.as_string(dates.year, width=len(part), fill="0"))
        elif part[0] == "E":
            written.append(tf.gather(format.names(part, language), (day_numbers(dates) + 1) % 7))
        else:
            written.append(tf.gather(["", *format.names(part, language)], dates.month if part[0] == "M" else dates.day))
    return tf.strings.join(written)

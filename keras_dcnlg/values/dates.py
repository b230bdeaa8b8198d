"""A cell as a date with the parts that it was given, and formats for it such as `MMMM d, y`.

A language's `date_styles`, such as `{month} {day}, {year}`, are another notation for the same formats.
"""

import calendar
import datetime
import re
import string
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, lru_cache
from itertools import product
from typing import Literal, NamedTuple

import regex

from keras_dcnlg.language.base import STYLE_FIELDS, Language, get_language
from keras_dcnlg.values.numerals import weekdays

DateOrder = Literal["", "dmy", "mdy"]  # That of a column's cells such as 03/04/2025; "" if it is not known.
ISO_DATE = r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
# The next three are for a cell in lower case.
TIME = r"[t ] ?[0-9][0-9]?:[0-9][0-9].*$"
_DAY = r"([0-9][0-9]?)\pL{0,2}\.?"
# Each is rewritten as "year|month|day". A "?" follows where the month and the day may be the other way round.
SPELLINGS = (
    (r"([0-9]{4})(?:(?:[-/.]|年)([0-9][0-9]?)(?:(?:[-/.]|月)([0-9][0-9]?)日?|月)?|年)?", r"\1|\2|\3"),
    (r"([0-9][0-9]?)[-/.]([0-9][0-9]?)[-/.]([0-9]{4})", r"\3|\2|\1?"),
    (r"([0-9][0-9]?)[-/.]([0-9]{4})", r"\2|\1|"),
    (rf"(?:{_DAY}[ -](?:\pL\pL )?)?([\pL\pM]+)\.?,?[ -](?:\pL\pL )?([0-9]{{4}})", r"\3|\2|\1"),
    (rf"([\pL\pM]+)\.? {_DAY},? ([0-9]{{4}})", r"\3|\1|\2"),
)
FIELDS = ("y", "yyyy", "M", "MM", "MMM", "MMMM", "d", "dd", "do", "EEEE")
_PART = re.compile(r"'([^']*)'|(do|y+|M+|d+|E+|[A-Za-z]+)|([^'A-Za-z\[\]])")


class Date(NamedTuple):
    """A date. A part that it was not given is 0."""

    year: int
    month: int = 0
    day: int = 0

    def whole(self) -> datetime.date:
        """Return it as Python's date, with 1 for each part that it lacks."""
        return datetime.date(self.year, self.month or 1, self.day or 1)

    def until(self, end: "Date", unit: str) -> Decimal | None:
        """Return the whole `days`, `months` or `years` to another date, or `None` if either lacks the parts."""
        has_days = self.day and end.day
        if unit == "days":
            return Decimal((end.whole() - self.whole()).days) if has_days else None
        if not (self.month and end.month):
            return None
        months, days = 12 * (end.year - self.year) + end.month - self.month, end.day - self.day if has_days else 0
        whole = abs(months) - (months * days < 0)
        return Decimal((-1 if months < 0 else 1) * (whole if unit == "months" else whole // 12))


@cache
def month_numbers(language: Language) -> dict[str, int]:
    """Return the number of each month by its names in lower case, in the texts' language and in English."""
    numbers = dict[str, int]()
    for locale in (get_language("en").locale, language.locale):
        for context, width in product(("format", "stand-alone"), ("abbreviated", "wide")):
            numbers |= {name.lower().rstrip("."): number for number, name in locale.months[context][width].items()}
    return numbers | {"sept": 9} | {f"{number:0{size}}": number for number in range(1, 13) for size in (1, 2)}


@lru_cache(100_000)
def read_date(cell: str, order: DateOrder, language: Language) -> Date | None:
    """Return the date in a cell such as "1987-05-14 00:00:00", "14 May 1987" or "1987-05", or `None` if it has none."""
    cell = regex.sub(TIME, "", cell.lower())
    spellings = (found.expand(parts) for pattern, parts in SPELLINGS if (found := regex.fullmatch(pattern, cell)))
    if (spelt := next(spellings, None)) is None:
        return None
    year, month, day = spelt.rstrip("?").split("|")
    if spelt.endswith("?"):
        if not order and max(int(month), int(day)) <= 12 and int(month) != int(day):
            return None
        month, day = (day, month) if order == "mdy" or (not order and int(month) > 12) else (month, day)
    date = Date(int(year), month_numbers(language).get(month, 0), int(day or 0))
    if not date.year or (month and not date.month):
        return None
    return date if not day or 1 <= date.day <= calendar.monthrange(date.year, date.month)[1] else None


class DateFormat(NamedTuple):
    """A way to write dates.

    Attributes:
        parts: Each is one of `FIELDS`, or literal text after an apostrophe.
        months: The twelve names for `MMM`, if they are not the language's own short ones.
    """

    parts: tuple[str, ...]
    months: tuple[str, ...] = ()

    @property
    def precision(self) -> int:
        """How many of a date's parts it needs: 1 for the year, 2 with the month, and 3 with the day."""
        return max({"y": 1, "M": 2, "d": 3, "E": 3}.get(part[0], 0) for part in self.parts)

    def coarser(self, precision: int, language: Language) -> "DateFormat":
        """Return the format for a date that has only so many parts: this one, or else the language's own."""
        if precision >= self.precision:
            return self
        pattern = language.locale.datetime_skeletons["yMMMM" if precision == 2 else "y"].pattern
        return parse_date_format(
            pattern.replace("L", "M") if language.locale.language != "root" else "y-MM"[: 3 * precision - 2]
        )

    def names(self, field: str, language: Language) -> Sequence[str]:
        """Return how a field is written for each month, each day or each weekday, from 1."""
        return self.months if field == "MMM" and self.months else field_names(field, language, self.precision == 3)

    def write(self, date: Date, language: Language) -> str:
        format, written = self.coarser(1 + bool(date.month) + bool(date.day), language), []
        for part in format.parts:
            if part[0] == "'":
                written.append(part[1:])
            elif part[0] == "y":
                written.append(f"{date.year:0{len(part)}}")
            else:
                number = date.whole().isoweekday() if part[0] == "E" else date.month if part[0] == "M" else date.day
                written.append(format.names(part, language)[number - 1])
        return "".join(written)

    def __str__(self) -> str:
        """Return the string that `parse_date_format` reads as this format."""
        parts = (re.sub("[A-Za-z]+", r"'\g<0>'", part[1:]) if part[0] == "'" else part for part in self.parts)
        return "".join(parts) + f"[{'|'.join(self.months)}]" * bool(self.months)


@cache
def field_names(field: str, language: Language, is_beside_day: bool = True) -> Sequence[str]:
    """Return the language's spellings of a field's values, from 1. Some languages inflect a month beside a day."""
    if field == "EEEE":
        return weekdays(language)
    numbers = range(1, 32 if field[0] == "d" else 13)
    if field not in ("MMM", "MMMM"):
        return [language.ordinal(number) if field == "do" else f"{number:0{len(field)}}" for number in numbers]
    alone = language.locale.months["stand-alone"]["abbreviated" if field == "MMM" else "wide"]
    return [language.month(number, field == "MMM") if is_beside_day else alone[number] for number in numbers]


@lru_cache(1000)
def parse_date_format(text: str) -> DateFormat:
    """Return the format that a string stands for. Raises `ValueError` for one that cannot be honoured."""
    pattern, _, listed = text.removesuffix("]").partition("[")
    parts = list[str]()
    for quoted, field, sign in _PART.findall(pattern):
        if field or not parts or parts[-1][0] != "'":
            parts.append(field or "'")
        parts[-1] += quoted + sign
    fields, months = {part for part in parts if part[0] != "'"}, tuple(listed.split("|")) if listed else ()
    if not fields or not fields <= set(FIELDS) or _PART.sub("", pattern) or len(months) not in (0, 12):
        raise ValueError(f'should be like "MMMM d, y" or "dd/MM/y", with the fields {", ".join(FIELDS)}')
    return DateFormat(tuple(parts), months)


@cache
def parse_date_style(style: str) -> DateFormat:
    """Return the format that one of a language's styles stands for."""
    parts = list[str]()
    for literal, name, _, _ in string.Formatter().parse(style):
        parts += [f"'{literal}"] if literal else []
        parts += [STYLE_FIELDS[name]] if name else []
    return DateFormat(tuple(parts))


def date_spellings(value: str, language: Language) -> dict[str, str]:
    """Return the date in each of the language's styles, or nothing if `value` is not an ISO date."""
    if not (found := re.fullmatch(ISO_DATE, value.strip('"'), re.ASCII)):
        return {}
    date, styles = Date(*map(int, found.groups())), language.date_styles + language.other_date_styles
    return {style: parse_date_style(style).write(date, language) for style in styles}

"""A cell as a date with the parts that it was given, and formats for it such as `MMMM d, y`."""

import calendar
import datetime
import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import regex

from keras_dcnlg.language.base import Language, get_language
from keras_dcnlg.values.numerals import weekdays

DateOrder = Literal["", "dmy", "mdy"]  # That of a column's cells such as 03/04/2025; "" if it is not known.
# Patterns that both `regex` and TensorFlow's RE2 read alike, for a cell in lower case.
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
FIELDS = ("y", "M", "MM", "MMM", "MMMM", "d", "dd", "do", "EEEE")
_PART = re.compile(r"'([^']*)'|(do|y+|M+|d+|E+|[A-Za-z]+)|([^'A-Za-z\[\]])")
ISO_DATE = r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"


class Date(NamedTuple):
    """A date. A part that it was not given is 0."""

    year: int
    month: int = 0
    day: int = 0

    def whole(self) -> datetime.date:
        """Return it as Python's date, with 1 for each part that it lacks."""
        return datetime.date(self.year, self.month or 1, self.day or 1)


@cache
def month_numbers(language: Language) -> dict[str, int]:
    """Return the number of each month by its names in lower case, in the texts' language and in English."""
    numbers = dict[str, int]()
    for locale in (get_language("en").locale, language.locale):
        for context, width in ((one, other) for one in ("format", "stand-alone") for other in ("abbreviated", "wide")):
            numbers |= {name.lower().rstrip("."): number for number, name in locale.months[context][width].items()}
    return numbers | {"sept": 9} | {f"{number:0{size}}": number for number in range(1, 13) for size in (1, 2)}


@lru_cache(100_000)
def read_date(cell: str, order: DateOrder, language: Language) -> Date | None:
    """Return the date in a cell such as "1987-05-14 00:00:00", "14 May 1987" or "1987-05", or `None` if it has none."""
    cell = regex.sub(TIME, "", cell.lower())
    spelt = next(
        (found.expand(parts) for pattern, parts in SPELLINGS if (found := regex.fullmatch(pattern, cell))), None
    )
    if spelt is None:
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

    def names(self, field: str, language: Language) -> list[str]:
        """Return how a field is written for each month, each day or each weekday, from 1."""
        if field[0] == "E":
            return weekdays(language)
        if field[0] == "d":
            return [language.ordinal(day) if field == "do" else f"{day:0{len(field)}}" for day in range(1, 32)]
        if field == "MMM" and self.months:
            return list(self.months)
        if len(field) < 3:
            return [f"{month:0{len(field)}}" for month in range(1, 13)]
        # Some languages inflect a month's name after a day.
        names = language.locale.months["format" if self.precision == 3 else "stand-alone"]
        return [names["wide" if field == "MMMM" else "abbreviated"][month] for month in range(1, 13)]

    def write(self, date: Date, language: Language) -> str:
        format = self.coarser(sum(map(bool, date)), language)
        numbers = {"M": date.month, "d": date.day, "E": date.whole().isoweekday()}
        return "".join(
            part[1:]
            if part[0] == "'"
            else str(date.year)
            if part == "y"
            else format.names(part, language)[numbers[part[0]] - 1]
            for part in format.parts
        )

    def __str__(self) -> str:
        """Return the string that `parse_date_format` reads as this format."""
        parts = (re.sub("[A-Za-z]+", r"'\g<0>'", part[1:]) if part[0] == "'" else part for part in self.parts)
        return "".join(parts) + f"[{'|'.join(self.months)}]" * bool(self.months)


@lru_cache(1000)
def parse_date_format(text: str) -> DateFormat:
    """Return the format that a string stands for. Raises `ValueError` for one that cannot be honoured."""
    pattern, _, listed = text.removesuffix("]").partition("[")
    found, parts = list(_PART.finditer(pattern)), list[str]()
    for quoted, field, sign in (one.groups("") for one in found):
        if field or not parts or parts[-1][0] != "'":
            parts.append("y" if field == "yyyy" else field or "'")
        parts[-1] += quoted + sign
    fields, months = {part for part in parts if part[0] != "'"}, tuple(listed.split("|")) if listed else ()
    if (
        not fields
        or not fields <= set(FIELDS)
        or "".join(one[0] for one in found) != pattern
        or len(months) not in (0, 12)
    ):
        raise ValueError(f'should be like "MMMM d, y" or "dd/MM/y", with the fields {", ".join(FIELDS)}')
    return DateFormat(tuple(parts), months)


def time_between(start: Date, end: Date, unit: str) -> int | None:
    """Return the whole `days`, `months` or `years` from one date to another, or `None` if they lack the parts."""
    has_days = start.day and end.day
    if unit == "days":
        return (end.whole() - start.whole()).days if has_days else None
    if not (start.month and end.month):
        return None
    months, days = 12 * (end.year - start.year) + end.month - start.month, end.day - start.day if has_days else 0
    whole = abs(months) - (months * days < 0)
    return (-1 if months < 0 else 1) * (whole if unit == "months" else whole // 12)


def month_fields(month: int, language: Language) -> dict[str, str]:
    """Return each field that spells a month."""
    return {"m": str(month), "mm": f"{month:02}", "month": language.month(month), "mon": language.month(month, True)}


def day_fields(day: int, language: Language) -> dict[str, str]:
    """Return each field that spells a day of the month."""
    return {"day": str(day), "dd": f"{day:02}", "ordinal": language.ordinal(day)}


def date_spellings(value: str, language: Language) -> dict[str, str]:
    """Return the date in each of the language's styles, or nothing if `value` is not an ISO date."""
    if not (match := re.fullmatch(ISO_DATE, value.strip('"'), re.ASCII)):
        return {}
    fields = {"year": match[1]} | month_fields(int(match[2]), language) | day_fields(int(match[3]), language)
    return {style: style.format(**fields) for style in language.date_styles + language.other_date_styles}

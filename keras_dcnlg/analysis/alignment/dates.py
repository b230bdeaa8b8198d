"""The dates that a text writes, whole or in part, each with the way in which it is written."""

from functools import cache, lru_cache
from typing import NamedTuple

import regex

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.dates import Date, DateFormat, month_numbers
from keras_dcnlg.values.numerals import weekdays

_GAP = r"[\s,./-]{1,2}(?:\p{Ll}{2,3} )?|\p{Lo} ?"  # Such as ", ", " of " or "年".
_ORDERS = ("dMy", "Mdy", "yMd", "My", "yM", "dM", "Md", "y")  # The orders of day, month and year.


class WrittenDate(NamedTuple):
    """`text[start:end]` writes a date. Parts that it leaves out are 0, and a `weekday` counts from Monday as 1."""

    start: int
    end: int
    date: Date
    weekday: int
    format: DateFormat  # It has `MMM` for any name of a month.
    month_name: str = ""

    def says(self, date: Date) -> bool:
        """Return whether every part that is written agrees with `date`."""
        is_right_day = not self.weekday or (date.day > 0 and date.whole().isoweekday() == self.weekday)
        return is_right_day and all(part in (0, given) for part, given in zip(self.date, date, strict=True))


@lru_cache(10_000)
def find_dates(text: str, language: Language) -> list[WrittenDate]:
    """Return every reading of every date in a text, the longest first. They overlap, as a date holds its year."""
    matches = (found for pattern in _patterns(language) for found in pattern.finditer(text, overlapped=True))
    dates = filter(None, (_reading(found, language) for found in matches))
    return sorted(dates, key=lambda date: (date.start - date.end, date.start))


def _reading(found: regex.Match[str], language: Language) -> WrittenDate | None:
    """Return the date that a pattern has matched, with its format; or `None` if it is no date."""
    given = {name: text for name, text in found.groupdict().items() if text}
    month, day, days = given.get("M", ""), given.get("d", ""), [name.lower() for name in weekdays(language)]
    number = int(day.rstrip(regex.sub(r"\d", "", day)) or 0)
    date = Date(int(given.get("y", 0)), month_numbers(language).get(month.lower().rstrip("."), 0), number)
    # Two bare numbers are more often a score or a range.
    is_bare = month.isdigit() and not all(date) and found[0].isascii()
    if (month and not date.month) or (day and not 1 <= number <= 31) or is_bare:
        return None
    fields = {"y": "y", "E": "EEEE", "M": "MMM" if not month.isdigit() else "MM" if month[0] == "0" else "M"}
    fields["d"] = "do" if not day.isdigit() else "dd" if day[:1] == "0" else "d"
    parts, at = list[str](), found.start()
    for name in sorted(given, key=found.start):
        parts += [f"'{found.string[at : found.start(name)]}"] * (at < found.start(name)) + [fields[name]]
        at = found.end(name)
    parts += [f"'{found.string[at : found.end()]}"] * (at < found.end())
    weekday = 1 + days.index(given["E"].lower()) if "E" in given else 0
    return WrittenDate(
        found.start(), found.end(), date, weekday, DateFormat(tuple(parts)), "" if month.isdigit() else month
    )


@cache
def _patterns(language: Language) -> list[regex.Pattern[str]]:
    """Return a pattern for each order of a date's parts, and one for a weekday alone."""
    whole = {name.lower() for widths in language.locale.months.values() for name in widths["wide"].values()}
    names = sorted((name for name in month_numbers(language) if not regex.search(r"\d", name)), key=len, reverse=True)
    any_month = "|".join(regex.escape(name) + r"\.?" * (name not in whole) for name in names)
    endings = "|".join(sorted({language.ordinal(day).lstrip("0123456789") for day in range(1, 32)}, reverse=True))
    fields = {
        "y": r"(?P<y>[12][0-9]{3})",
        "M": rf"(?P<M>(?i:{any_month})|[0-9][0-9]?)",
        "d": rf"(?P<d>[0-9][0-9]?(?:{endings})?)",
    }
    weekday = rf"(?P<E>(?i:{'|'.join(map(regex.escape, weekdays(language)))}))"
    dates = [f"(?:{_GAP})".join(fields[name] for name in order) for order in _ORDERS]
    # In Chinese and Japanese, a sign follows each part.
    dates = [
        f"(?:{weekday},? )?" * ("d" in order) + date + "[年月日号]?" for order, date in zip(_ORDERS, dates, strict=True)
    ]
    edge = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"
    return [regex.compile(rf"(?<!{edge}|\d[.,]){date}(?!{edge}|[.,]\d)") for date in (*dates, weekday)]

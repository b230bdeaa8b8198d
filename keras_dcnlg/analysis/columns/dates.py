"""Learn how texts write each column of dates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from keras_dcnlg.analysis.alignment.dates import WrittenDate, find_dates
from keras_dcnlg.analysis.columns.evidence import FEW_ROWS, Evidence, Finding, dealt_to_others
from keras_dcnlg.analysis.columns.formats import REGULAR, covering, is_beyond_chance
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.dates import Date, DateFormat, DateOrder, read_date

ORDERS: tuple[DateOrder, ...] = ("", "dmy", "mdy")
Spans = list[list[tuple[int, int]]]  # For each row, the parts of its text that are accounted for.


def learn_dates(evidence: Evidence) -> Spans:
    """Give each column of dates its formats, and return the spans that they and the other mentions take."""
    taken = [[(one.start, one.end) for one in alignment.mentions] for alignment in evidence.alignments]
    readings = {
        name: max((_reading(evidence, name, one, taken) for one in ORDERS), key=_merit)
        for name in evidence.names("date")
    }
    # A column that is said in full claims its dates before one that only shares their years.
    for name, (order, _, _) in sorted(readings.items(), key=lambda entry: _merit(entry[1]), reverse=True):
        _, dates, said = _reading(evidence, name, order, taken)
        by_chance = len(_said(evidence, dealt_to_others(dates), taken))
        if not said or not is_beyond_chance(len(said), by_chance, len(dates), len(set(dates.values()))):
            evidence.change_column(name, date_order=order, formats=None if len(dates) < FEW_ROWS else [])
            continue
        spellings = {row: evidence.texts[row][one.start : one.end] for row, one in said.items()}
        fits = {
            format: {row for row in said if format.write(dates[row], evidence.language) == spellings[row]}
            for format in date_formats(list(said.values()), evidence.language)
        }
        formats, filled = covering(fits), sum(bool(row.text(name)) for row in evidence.rows)
        evidence.change_column(
            name, date_order=order, formats=[*map(str, formats)], is_regular=len(dates) >= REGULAR * filled
        )
        for format, rows in formats.items():
            row = min(rows or said)
            example = evidence.around(row, said[row].start, said[row].end)
            description = f"{name} is written like {format.write(dates[row], evidence.language)}"
            evidence.findings.append(Finding(description, len(rows), len(dates), example))
        for row, written in said.items():
            taken[row].append((written.start, written.end))
    return taken


def is_free(start: int, end: int, taken: Sequence[tuple[int, int]]) -> bool:
    return all(end <= first or last <= start for first, last in taken)


_Reading = tuple[DateOrder, dict[int, Date], dict[int, WrittenDate]]


def _reading(evidence: Evidence, name: str, order: DateOrder, taken: Spans) -> _Reading:
    """Return an order, and by row the column's dates in that order and where the texts say them."""
    read = (read_date(row.text(name), order, evidence.language) for row in evidence.rows)
    dates = {row: date for row, date in enumerate(read) if date}
    return order, dates, _said(evidence, dates, taken)


def _merit(reading: _Reading) -> tuple[int, int]:
    return sum(one.format.precision for one in reading[2].values()), len(reading[1]) * bool(reading[2])


def _said(evidence: Evidence, dates: dict[int, Date], taken: Spans) -> dict[int, WrittenDate]:
    said: dict[int, WrittenDate] = {}
    for row, date in dates.items():
        for written in find_dates(evidence.texts[row], evidence.language):
            if written.says(date) and is_free(written.start, written.end, taken[row]):
                said.setdefault(row, written)
    return said


def date_formats(said: Sequence[WrittenDate], language: Language) -> Iterator[DateFormat]:
    """Yield the formats that the dates may be in, the plainest first."""
    names = defaultdict[int, Counter[str]](Counter)
    for written in (one for one in said if one.month_name):
        names[written.date.month][written.month_name] += 1 + 100 * bool(written.date.day)
    seen = {month: counts.most_common(1)[0][0] for month, counts in names.items()}
    whole, short = (DateFormat(("d", field)).names(field, language) for field in ("MMMM", "MMM"))
    is_lower = all(map(str.islower, seen.values()))
    months = tuple(seen.get(month, name.lower() if is_lower else name) for month, name in enumerate(whole, 1))
    for parts in dict.fromkeys(written.format.parts for written in said):
        # "12" does not show whether a day or a month below 10 would have a zero before it.
        for padded in dict.fromkeys([parts, tuple({"d": "dd", "M": "MM"}.get(part, part) for part in parts)]):
            yield DateFormat(tuple("MMMM" if part == "MMM" else part for part in padded))
            if "MMM" in padded:
                is_short = all(name == short[month - 1] for month, name in seen.items())
                yield DateFormat(padded, () if is_short else months)

"""Learn how texts write each column of dates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, get_args

from keras_dcnlg.analysis.alignment.dates import WrittenDate, find_dates
from keras_dcnlg.analysis.alignment.numbers import context_of
from keras_dcnlg.analysis.columns.evidence import Evidence, Finding, Spans, are_said, is_free
from keras_dcnlg.analysis.columns.formats import covering
from keras_dcnlg.analysis.columns.matching import LEAST_CONTEXT, MOST_CONTEXTS
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.dates import Date, DateFormat, DateOrder, field_names, read_date


class _Reading(NamedTuple):
    """By row, a column's dates as they are read in one order of day and month, and where the texts say them."""

    order: DateOrder
    dates: dict[int, Date]
    said: dict[int, WrittenDate]

    @property
    def merit(self) -> tuple[int, int]:
        """How many parts of dates the texts confirm; and, to break a tie, how many cells can be read."""
        return sum(written.format.precision for written in self.said.values()), len(self.dates) if self.said else 0


def learn_dates(evidence: Evidence) -> Spans:
    """Give each column of dates its formats, and return the spans that they and the other mentions take."""
    taken, language = evidence.mentioned(), evidence.language

    def mention(row: int, date: Date) -> WrittenDate | None:
        found = (written for written in find_dates(evidence.texts[row], language) if written.says(date))
        return next((written for written in found if is_free(written.start, written.end, taken[row])), None)

    def read(name: str, order: DateOrder) -> _Reading:
        dates = {row: date for row, cell in evidence.cells(name).items() if (date := read_date(cell, order, language))}
        return _Reading(order, dates, {row: said for row, date in dates.items() if (said := mention(row, date))})

    best = {
        name: max(map(partial(read, name), get_args(DateOrder)), key=lambda reading: reading.merit)
        for name in evidence.names("date")
    }
    # A column that is said in full claims its dates before one that only shares their years.
    for name in sorted(best, key=lambda name: best[name].merit, reverse=True):
        order, dates, said = read(name, best[name].order)
        evidence.change_column(name, date_order=order)
        if not are_said(dates, mention):
            evidence.set_formats(name, [], len(dates))
            continue
        spellings = {row: evidence.texts[row][written.start : written.end] for row, written in said.items()}
        fits = {
            format: {row for row in said if format.write(dates[row], language) == spellings[row]}
            for format in date_formats(list(said.values()), language)
        }
        formats = covering(fits)
        evidence.set_formats(name, list(formats), len(dates))
        evidence.change_column(name, contexts=_contexts(evidence, dates))
        for format, rows in formats.items():
            row = min(rows or said)
            description = f"{name} is written like {format.write(dates[row], language)}"
            evidence.findings.append(Finding(description, len(rows), len(dates), evidence.example(row, *said[row][:2])))
        for row, written in said.items():
            taken[row].append((written.start, written.end))
    return taken


def _contexts(evidence: Evidence, dates: Mapping[int, Date]) -> dict[str, float]:
    """Return the `Column.contexts` of a column with these dates. They tell apart two columns that have the same."""
    uses, hits = Counter[str](), Counter[str]()
    for row, date in dates.items():
        for written in find_dates(evidence.texts[row], evidence.language):
            words = context_of(evidence.texts[row], written.start, written.end)
            uses.update(words)
            hits.update(words if written.says(date) else ())
    common = hits.most_common(MOST_CONTEXTS)
    return {word: round(count / uses[word], 2) for word, count in common if uses[word] >= LEAST_CONTEXT}


def date_formats(said: Sequence[WrittenDate], language: Language) -> Iterator[DateFormat]:
    """Yield the formats that the dates may be in, the plainest first."""
    votes = defaultdict[int, Counter[str]](Counter)
    for written in said:
        if written.month_name:  # Texts may shorten a month only beside a day, so such a spelling outweighs the others.
            votes[written.date.month][written.month_name] += 1 + 100 * bool(written.date.day)
    seen = {month: counts.most_common(1)[0][0] for month, counts in votes.items()}
    whole, short = (field_names(field, language) for field in ("MMMM", "MMM"))
    is_lower = all(map(str.islower, seen.values()))
    months = tuple(seen.get(month, name.lower() if is_lower else name) for month, name in enumerate(whole, 1))
    are_usual = all(name == short[month - 1] for month, name in seen.items())
    for parts in dict.fromkeys(written.format.parts for written in said):
        # "12" does not show whether a day or a month below 10 would have a zero before it.
        for padded in dict.fromkeys([parts, tuple({"d": "dd", "M": "MM"}.get(part, part) for part in parts)]):
            yield DateFormat(tuple("MMMM" if part == "MMM" else part for part in padded))
            if "MMM" in padded:
                yield DateFormat(padded, () if are_usual else months)

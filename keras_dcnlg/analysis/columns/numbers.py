"""Learn which column or derived value each of the texts' numbers stands for, and how it is written.

The candidate that explains the most numbers takes them first. A column that only goes along with it, as bathrooms do
with bedrooms, is then left with none.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from keras_dcnlg.analysis.alignment.numbers import context_of, find_numbers, measure_after
from keras_dcnlg.analysis.alignment.typed import SURE, end_with_unit, sureness
from keras_dcnlg.analysis.columns.candidates import Candidate, of_cells, of_pairs, turned
from keras_dcnlg.analysis.columns.dates import Spans
from keras_dcnlg.analysis.columns.evidence import FEW_ROWS, Evidence, Finding, needed_significance
from keras_dcnlg.analysis.columns.formats import LEAST_SHARE, REGULAR, Use, is_beyond_chance, number_formats
from keras_dcnlg.analysis.columns.matching import Matches, TextNumbers
from keras_dcnlg.analysis.significance import SIGNIFICANT
from keras_dcnlg.values.cells import Column
from keras_dcnlg.values.derived import Derived
from keras_dcnlg.values.expressions import DURATIONS, parse_value
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.quantities import read_quantity, unit_key


def type_numbers(evidence: Evidence) -> None:
    """Give each column of numbers its decimal sign, and the currency and unit that most of its cells have."""
    for name in evidence.names("number"):
        cells = list(filter(None, (row.text(name) for row in evidence.rows)))
        sign = "," if _support_for(",", name, evidence) > _support_for(".", name, evidence) else "."
        keys = Counter(key for one in cells if (quantity := read_quantity(one, sign)) for key in quantity[2:] if key)
        evidence.change_column(
            name, decimal_sign=sign, units=[key for key, count in keys.items() if 2 * count > len(cells)]
        )


def _support_for(decimal_sign: str, name: str, evidence: Evidence) -> int:
    """Count the cells that bear a decimal sign out. 1,5 and 1.234.567 do so alone; 1,234 needs its text."""
    count, other_sign = 0, ".,".replace(decimal_sign, "")
    for row, text in zip(evidence.rows, evidence.texts, strict=True):
        cell = row.text(name)
        if ("." not in cell and "," not in cell) or (quantity := read_quantity(cell, decimal_sign)) is None:
            continue
        if quantity != read_quantity(cell, other_sign):
            count += any(one.size == abs(quantity.number) for one in find_numbers(text, evidence.language))
        elif signs := regex.findall(r"[.,](?=\d)", cell):
            count += signs[-1] == (other_sign if signs.count(signs[-1]) > 1 else decimal_sign)
    return count


def learn_numbers(evidence: Evidence, taken: Spans) -> None:
    """Give formats to the columns that the texts say, and add the derived values that they say."""
    numbers, cells = TextNumbers(evidence, taken), of_cells(evidence)
    matching = {one.name: numbers.count(one.values) for one in cells if not one.expression}
    said = _take_turns(evidence, numbers, cells, SIGNIFICANT)
    derived, trials = of_pairs(evidence, cells, numbers) if numbers.is_open.any() else ([], 0)
    said |= _take_turns(
        evidence, numbers, [one for one in derived if one.name not in said], needed_significance(trials)
    )
    for name, _, _, _ in (one for one in cells if not one.expression and one.name not in said):
        filled = sum(bool(row.text(name)) for row in evidence.rows)
        if np.isfinite(evidence.numbers(name)).sum() < FEW_ROWS:
            evidence.change_column(name, formats=None)
        elif matching[name] >= FEW_ROWS and 4 * matching[name] >= filled:
            evidence.chances.append(
                f"{matching[name]:,} of {filled:,} texts have the number in {name}, but another column or chance "
                "explains that as well. It is taken as unsaid."
            )


def _take_turns(evidence: Evidence, numbers: TextNumbers, candidates: Sequence[Candidate], needed: float) -> set[str]:
    """Try the candidates, always the one that explains most, and return the names of those that are borne out."""
    counts, said = {at: numbers.count(one.scaled) for at, one in enumerate(candidates)}, set[str]()
    while counts and counts[best := max(counts, key=counts.__getitem__)]:
        candidate = candidates[best]
        if (count := numbers.count(candidate.scaled)) < counts[best]:  # Another has taken some of its numbers.
            counts[best] = count
            continue
        del counts[best]
        matches, filled = numbers.match(candidate.scaled), candidate.values[np.isfinite(candidate.values)]
        if candidate.name in said or not matches.rows:
            continue
        is_sure = (needed == SIGNIFICANT and not candidate.expression) or _is_sure(matches, numbers)
        if (
            is_sure
            and is_beyond_chance(matches.rows, matches.by_chance, len(filled), len(set(filled.tolist())), needed)
            and (name := _accept(evidence, numbers, candidate, matches))
        ):
            said |= {name, candidate.name}
            numbers.explain(matches.places)
    return said


def _is_sure(matches: Matches, numbers: TextNumbers) -> bool:
    column = Column(kind="number", contexts=matches.contexts)
    return 2 * sum(sureness(column, numbers.contexts[at]) >= SURE for at in matches.places) >= len(matches.places)


def _accept(evidence: Evidence, numbers: TextNumbers, candidate: Candidate, matches: Matches) -> str | None:
    """Add a candidate to the table with its formats, and return its name."""
    if candidate.expression:
        if parse_value(candidate.expression).kind in ("-", *DURATIONS) and _is_backwards(candidate, numbers, matches):
            candidate = turned(candidate)
        if column_key(candidate.name) in map(column_key, evidence.table.columns):
            return None
        evidence.add({candidate.name: (Derived(expression=candidate.expression), Column(kind="number"))})
    name, column, uses = candidate.name, evidence.table.columns[candidate.name], list[Use]()
    for row, number in ((int(numbers.rows[at]), numbers.written[at]) for at in matches.places):
        text, cell = evidence.texts[row], evidence.rows[row].text(name)
        if quantity := column.quantity(cell):
            end = end_with_unit(text, number, cell)
            number = number._replace(end=end, suffix=number.suffix + text[number.end : end])
            uses.append(Use(row, quantity, number, text[number.start : end]))
    formats = number_formats(uses, candidate.factor, evidence.language)
    unit_word, filled = _unit_word(evidence, uses), sum(bool(row.text(name)) for row in evidence.rows)
    evidence.change_column(
        name,
        formats=[*map(str, formats)],
        units=list(dict.fromkeys([*column.units, *_units(next(iter(formats)), unit_word)])),
        contexts=matches.contexts,
        unit_word=unit_word,
        measure=_measure(evidence, uses),
        is_regular=bool(np.isfinite(candidate.values).sum() >= REGULAR * filled),
    )
    for own in formats.values():
        rewritten = (one for one in own if candidate.expression or one.spelling != evidence.rows[one.row].text(name))
        if use := next(rewritten, None):
            subject = f"the {name}" if candidate.expression else f"{name} = {evidence.rows[use.row].text(name)}"
            example = evidence.around(use.row, use.number.start, use.number.end)
            rows = len({one.row for one in own})
            evidence.findings.append(Finding(f"{subject} is written {use.spelling}", rows, filled, example))
    return name


def _is_backwards(candidate: Candidate, numbers: TextNumbers, matches: Matches) -> bool:
    """Return whether a difference mostly has the other sign than the texts give it."""
    signs = np.sign(candidate.values[numbers.rows[matches.places]])
    return bool(signs @ [-1 if numbers.written[at].is_negative else 1 for at in matches.places] < 0)


def _unit_word(evidence: Evidence, uses: Sequence[Use]) -> str:
    """Return the word that mostly follows the numbers, as "knots" does, unless it is a word of grammar."""
    after = Counter(context_of(evidence.texts[one.row], one.number.start, one.number.end)[1][1:] for one in uses)
    ((word, count),), grammar = after.most_common(1), set().union(*evidence.language.clause_words)
    is_unit = 2 * count > len(uses) and (word.isalpha() or word == "°") and word not in grammar
    return word * (is_unit and sum(bool(one.number.suffix) for one in uses) < LEAST_SHARE * len(uses))


def _measure(evidence: Evidence, uses: Sequence[Use]) -> str:
    """Return the id of the unit that most texts name after the number, or ""."""
    named = Counter(measure_after(evidence.texts[one.row], one.number.end, evidence.language) for one in uses)
    return next((unit for unit, count in named.items() if 2 * count > len(uses)), "")


def _units(format: NumberFormat, unit_word: str) -> list[str]:
    """Return the units that a new cell may spell out, as "$99" or "21 knots" do, and still mean a bare number."""
    words = [format.prefix, format.suffix, unit_word] if format.factor == 1 else []
    return [unit_key(word) for word in words if unit_key(word)]

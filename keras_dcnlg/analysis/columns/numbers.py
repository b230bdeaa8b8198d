"""Learn which column or derived value each of the texts' numbers stands for, and how it is written.

The candidate that explains the most numbers takes them first. A column that is only correlated with it, as bathrooms
are with bedrooms, is then left with none.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from keras_dcnlg.analysis.alignment.numbers import context_of, find_numbers, measure_after
from keras_dcnlg.analysis.alignment.typed import end_with_unit
from keras_dcnlg.analysis.columns.candidates import Candidate, best_derived, cell_parts
from keras_dcnlg.analysis.columns.evidence import (
    FEW_ROWS,
    Evidence,
    Finding,
    Spans,
    is_beyond_chance,
    needed_significance,
)
from keras_dcnlg.analysis.columns.formats import LEAST_SHARE, Use, number_formats
from keras_dcnlg.analysis.columns.matching import Matches, TextNumbers
from keras_dcnlg.analysis.significance import SIGNIFICANT
from keras_dcnlg.values.cells import Column
from keras_dcnlg.values.derived import Derived
from keras_dcnlg.values.expressions import parse_value
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.quantities import read_quantity, unit_key

OFTEN = 0.25  # An unsaid column gets a warning if this share of its texts have its number all the same.


def learn_number_spellings(evidence: Evidence) -> None:
    """Give each column of numbers its decimal sign, and the currency and unit that most of its cells have."""
    for name in evidence.names("number"):
        cells = evidence.cells(name)
        sign = "," if _support_for(",", cells, evidence) > _support_for(".", cells, evidence) else "."
        quantities = filter(None, (read_quantity(cell, sign) for cell in cells.values()))
        keys = Counter(key for quantity in quantities for key in (quantity.currency, quantity.unit) if key)
        units = [key for key, count in keys.items() if 2 * count > len(cells)]
        evidence.change_column(name, decimal_sign=sign, units=units)


def _support_for(decimal_sign: str, cells: dict[int, str], evidence: Evidence) -> int:
    """Count the cells that confirm a decimal sign. 1,5 and 1.234.567 do so alone; 1,234 needs its text."""
    count, other_sign = 0, ".,".replace(decimal_sign, "")
    for row, cell in cells.items():
        if ("." not in cell and "," not in cell) or (quantity := read_quantity(cell, decimal_sign)) is None:
            continue
        if quantity != read_quantity(cell, other_sign):
            written = find_numbers(evidence.texts[row], evidence.language)
            count += any(number.size == abs(quantity.number) for number in written)
        elif signs := regex.findall(r"[.,](?=\d)", cell):
            count += signs[-1] == (other_sign if signs.count(signs[-1]) > 1 else decimal_sign)
    return count


def learn_numbers(evidence: Evidence, taken: Spans) -> None:
    """Give formats to the columns that the texts say, and add the derived values that they say."""
    numbers, said = TextNumbers(evidence, taken), set[str]()
    columns = [Candidate(name, evidence.numbers(name)) for name in evidence.names("number")]
    matching = {column.name: numbers.count(column.values) for column in columns}
    _accept_best_first(evidence, numbers, [*columns, *cell_parts(evidence)], SIGNIFICANT, said)
    if numbers.is_open.any():
        derived, trials = best_derived(evidence, columns, numbers)
        _accept_best_first(evidence, numbers, derived, needed_significance(trials), said)
    for name, values, _, _ in columns:
        if name not in said:
            evidence.set_formats(name, [], np.isfinite(values).sum())
            if matching[name] >= max(FEW_ROWS, OFTEN * (filled := len(evidence.cells(name)))):
                evidence.chances.append(
                    f"{matching[name]:,} of {filled:,} texts have the number in {name}, but another column or chance "
                    "explains that as well. It is taken as unsaid."
                )


def _accept_best_first(
    evidence: Evidence, numbers: TextNumbers, candidates: Sequence[Candidate], needed: float, said: set[str]
) -> None:
    """Test the candidates, always the one that explains most, and add the names of those that pass to `said`."""
    counts = {index: numbers.count(candidate.scaled) for index, candidate in enumerate(candidates)}
    while counts and counts[best := max(counts, key=counts.__getitem__)]:
        candidate = candidates[best]
        if (count := numbers.count(candidate.scaled)) < counts[best]:  # Another has taken some of its numbers.
            counts[best] = count
            continue
        del counts[best]
        matches, filled = numbers.match(candidate.scaled), candidate.values[np.isfinite(candidate.values)]
        is_plain_column = needed == SIGNIFICANT and not candidate.expression
        if (
            candidate.name not in said
            and len(matches.places)
            and (is_plain_column or matches.are_sure)
            and is_beyond_chance(matches.rows, matches.by_chance, len(filled), len(set(filled.tolist())), needed)
            and (added := _added(evidence, numbers, candidate, matches))
        ):
            _learn_formats(evidence, numbers, added, matches)
            said |= {added.name, candidate.name}
            numbers.explain(matches.places)


def _added(evidence: Evidence, numbers: TextNumbers, candidate: Candidate, matches: Matches) -> Candidate | None:
    """Add a derived value to the table, and return it as it was added; `None` if its name is taken."""
    if not candidate.expression:
        return candidate
    signs = np.sign(candidate.values[numbers.rows[matches.places]])
    written_signs = [-1 if numbers.written[place].is_negative else 1 for place in matches.places]
    if parse_value(candidate.expression).is_difference and signs @ written_signs < 0:
        candidate = candidate.reversed()
    if column_key(candidate.name) in map(column_key, evidence.table.columns):
        return None
    evidence.add({candidate.name: Derived(expression=candidate.expression)}, Column(kind="number"))
    return candidate


def _learn_formats(evidence: Evidence, numbers: TextNumbers, candidate: Candidate, matches: Matches) -> None:
    """Give a column the formats, the unit and the contexts of the numbers that say it."""
    name, cells = candidate.name, evidence.cells(candidate.name)
    column, uses = evidence.table.columns[name], list[Use]()
    for place in matches.places:
        row, number = int(numbers.rows[place]), numbers.written[place]
        if quantity := column.quantity(cells.get(row, "")):
            text = evidence.texts[row]
            end = end_with_unit(text, number, cells[row])
            number = number._replace(end=end, suffix=number.suffix + text[number.end : end])
            uses.append(Use(row, quantity, number, text[number.start : end]))
    formats, unit_word = number_formats(uses, candidate.factor, evidence.language), _unit_word(evidence, uses)
    evidence.set_formats(name, list(formats), np.isfinite(candidate.values).sum())
    # A new cell may spell out the texts' unit, as "$99" or "21 knots" do, and still mean a bare number.
    usual = next(iter(formats))
    units = filter(None, map(unit_key, [usual.prefix, usual.suffix, unit_word] if usual.factor == 1 else []))
    measures = Counter(measure_after(evidence.texts[use.row], use.number.end, evidence.language) for use in uses)
    evidence.change_column(
        name,
        units=list(dict.fromkeys([*column.units, *units])),
        contexts=numbers.contexts_of(candidate.scaled),
        unit_word=unit_word,
        measure=_majority(measures),
    )
    for fitting in formats.values():
        if use := next((use for use in fitting if candidate.expression or use.spelling != cells[use.row]), None):
            subject = f"the {name}" if candidate.expression else f"{name} = {cells[use.row]}"
            example, rows = evidence.example(use.row, use.number.start, use.number.end), {use.row for use in fitting}
            evidence.findings.append(Finding(f"{subject} is written {use.spelling}", len(rows), len(cells), example))


def _unit_word(evidence: Evidence, uses: Sequence[Use]) -> str:
    """Return the word that mostly follows the numbers, as "knots" does, unless it is a word of grammar."""
    contexts = (context_of(evidence.texts[use.row], use.number.start, use.number.end) for use in uses)
    word = _majority(Counter(after.removeprefix(">") for _, after in contexts))
    is_unit = (word.isalpha() or word == "°") and word not in evidence.language.clause_words.words
    return word if is_unit and sum(bool(use.number.suffix) for use in uses) < LEAST_SHARE * len(uses) else ""


def _majority(counts: Counter[str]) -> str:
    return next((word for word, count in counts.items() if 2 * count > counts.total()), "")

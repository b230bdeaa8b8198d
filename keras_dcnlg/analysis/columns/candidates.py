"""What a text's numbers may stand for: columns, parts of cells, other units, and values derived from two columns."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from keras_dcnlg.analysis.alignment.words import text_key
from keras_dcnlg.analysis.columns.evidence import FEW_ROWS, MOST_COMPARED, Evidence, Finding, dealt_to_others
from keras_dcnlg.analysis.columns.formats import is_beyond_chance
from keras_dcnlg.analysis.columns.matching import LEAST_CONTEXT, TextNumbers
from keras_dcnlg.values.cells import Column
from keras_dcnlg.values.derived import Derived
from keras_dcnlg.values.expressions import DURATIONS, can_be_slot, number_of, parse_value, text_of

PERCENT = Decimal(100)
SCREENED_NUMBERS, SHORTLIST = 2000, 40
FACTOR_CONTEXTS, FACTOR_DIGITS = 20, 6
WITH_NUMBERS = 0.9  # The share of a column's cells that must hold a number.
LONGEST = 5  # In words.


class Candidate(NamedTuple):
    """Texts may write `factor` times a relation's `values`. With an `expression`, the relation is a new one."""

    name: str
    values: np.ndarray
    expression: str = ""
    factor: Decimal = Decimal(1)

    @property
    def scaled(self) -> np.ndarray:
        return self.values * float(self.factor)


def of_cells(evidence: Evidence) -> list[Candidate]:
    """Return each column of numbers, and each number that stands inside a column's cells."""
    columns = [Candidate(name, evidence.numbers(name)) for name in evidence.names("number")]
    parts = [
        _worked_out(evidence, f"{part.replace('_', ' ')} in {name}", f"{part}({{{name}}})")
        for name in columns_with_parts(evidence)
        for part in ("number", "second_number")
    ]
    return columns + [part for part in parts if np.isfinite(part.values).any()]


def of_pairs(evidence: Evidence, cells: list[Candidate], numbers: TextNumbers) -> tuple[list[Candidate], int]:
    """Return the derived values that match the unexplained numbers best, and how many were tried."""
    places = np.flatnonzero(numbers.is_open)[:SCREENED_NUMBERS]
    columns = [one for one in cells if not one.expression and np.isfinite(one.values).sum() >= FEW_ROWS]
    with np.errstate(all="ignore"):
        tried = [*_arithmetic([one for one in columns if can_be_slot(one.name)][:MOST_COMPARED]), *_durations(evidence)]
        tried += [*_other_units(columns, numbers)]
        excess = [
            int(numbers.hits(one.scaled, places).sum() - numbers.hits(one.scaled, places, 0).sum()) for one in tried
        ]
    return [tried[at] for at in np.argsort(-np.array(excess, int), kind="stable")[:SHORTLIST] if excess[at] > 0], len(
        tried
    )


def turned(candidate: Candidate) -> Candidate:
    """Return a difference or a time the other way round."""
    tree = parse_value(candidate.expression)
    second, first = tree.slots
    if tree.kind == "-":
        return _difference(first, second, -candidate.values)
    return _duration(tree.kind, first, second)._replace(values=-candidate.values)


def _arithmetic(columns: list[Candidate]) -> Iterator[Candidate]:
    for (first, one, *_), (second, other, *_) in combinations(columns, 2):
        yield _difference(first, second, one - other)
        yield Candidate(f"{first} plus {second}", one + other, f"{{{first}}} + {{{second}}}")
    for (first, one, *_), (second, other, *_) in permutations(columns, 2):
        ratio = Candidate(f"{first} over {second}", one / other, f"{{{first}}} / {{{second}}}")
        yield from (ratio, ratio._replace(factor=PERCENT))
        change = (other - one) / abs(one)
        yield Candidate(f"change from {first} to {second}", change, f"change({{{first}}}, {{{second}}})", PERCENT)


def _difference(first: str, second: str, values: np.ndarray) -> Candidate:
    return Candidate(f"{first} minus {second}", values, f"{{{first}}} - {{{second}}}")


def _duration(unit: str, first: str, second: str) -> Candidate:
    return Candidate(f"{unit} from {first} to {second}", np.zeros(0), f"{unit}({{{first}}}, {{{second}}})")


def _durations(evidence: Evidence) -> Iterator[Candidate]:
    dates = [name for name in evidence.names("date") if sum(name in row.cells for row in evidence.rows) >= FEW_ROWS]
    for first, second in combinations(list(filter(can_be_slot, dates))[: MOST_COMPARED // 6], 2):
        for name, _, expression, _ in (_duration(unit, first, second) for unit in DURATIONS):
            yield _worked_out(evidence, name, expression)


def _other_units(columns: list[Candidate], numbers: TextNumbers) -> Iterator[Candidate]:
    """Yield each column with the shortest constant factor that fits the numbers in one context best."""
    places = np.flatnonzero(numbers.is_open & (numbers.sizes > 0))
    contexts = Counter(word for at in places for word in numbers.contexts[at])
    for word, _ in contexts.most_common(FACTOR_CONTEXTS):
        in_context = np.array([at for at in places if word in numbers.contexts[at]])
        for column in columns:
            sizes = np.abs(column.values[numbers.rows[in_context]])
            if len(own := in_context[sizes > 0]) >= LEAST_CONTEXT:
                exact = numbers.sizes[own] / numbers.slack[own] >= np.median(numbers.sizes[own] / numbers.slack[own])
                ratio = np.median((numbers.sizes[own] / sizes[sizes > 0])[exact])
                factors = [Decimal(f"{ratio:.{digits}g}") for digits in range(1, FACTOR_DIGITS + 1)]
                best = max(factors, key=lambda factor: numbers.hits(column.values * float(factor), own).sum())
                if best != 1:
                    yield column._replace(factor=best)


def _worked_out(evidence: Evidence, name: str, expression: str) -> Candidate:
    tree = parse_value(expression)
    return Candidate(name, np.array([number_of(tree, row) for row in evidence.rows], float), expression)


def columns_with_parts(evidence: Evidence) -> list[str]:
    """Return the columns whose short cells hold a number, and which most texts do not say whole."""
    found = []
    for name in filter(can_be_slot, (name for kind in ("category", "name", "code") for name in evidence.names(kind))):
        rows = [(row, text) for row, text in zip(evidence.rows, evidence.alignments, strict=True) if row.text(name)]
        if len(rows) >= FEW_ROWS and name not in evidence.table.derived:
            tree = parse_value(f"number({{{name}}})")
            numbered = sum(number_of(tree, row) is not None and row.text(name).count(" ") < LONGEST for row, _ in rows)
            whole = sum(any(one.value == row.text(name) for one in text.mentions) for row, text in rows)
            found += [name] * (numbered >= WITH_NUMBERS * len(rows) > 2 * whole)
    return found


def learn_word_parts(evidence: Evidence) -> None:
    """Add the words after a cell's number, or else its last word, where texts say those of their own row."""
    added = {}
    for name in columns_with_parts(evidence):
        for part in ("words", "last_word"):
            tree = parse_value(expression := f"{part}({{{name}}})")
            words = {at: text_key(text) for at, row in enumerate(evidence.rows) if (text := text_of(tree, row))}
            said = [row for row, key in words.items() if key in text_key(evidence.texts[row])]
            by_chance = sum(key in text_key(evidence.texts[row]) for row, key in dealt_to_others(words).items())
            distinct = len(set(words.values()))
            if (
                distinct > 1
                and 2 * len(said) > len(words)
                and is_beyond_chance(len(said), by_chance, len(words), distinct)
            ):
                relation, cell = f"{part.replace('_', ' ')} in {name}", evidence.rows[said[0]].text(name)
                added[relation] = Derived(expression=expression), Column(kind="name")
                description = f'the {relation}, such as "{text_of(tree, evidence.rows[said[0]])}" in "{cell}"'
                evidence.findings.append(Finding(description, len(said), len(words), evidence.around(said[0], 0, 30)))
                break
    if added:
        evidence.add(added)
        evidence.align()

"""What a text's numbers may stand for: columns, numbers inside cells, functions of columns, and other units."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from keras_dcnlg.analysis.columns.evidence import FEW_ROWS, MOST_COMPARED, MOSTLY, Evidence
from keras_dcnlg.analysis.columns.matching import LEAST_CONTEXT, TextNumbers
from keras_dcnlg.values.expressions import can_be_slot, evaluate, parse_value
from keras_dcnlg.values.functions import FUNCTIONS, Function

SCREENED_NUMBERS, SHORTLIST = 2000, 40  # So many of the texts' numbers pick so many candidates for the full test.
MOST_COMPARED_BY_ROW = 10  # Columns, for a function that must be worked out one row at a time.
FACTOR_CONTEXTS, FACTOR_DIGITS = 20, 6  # Another unit is sought beside so many words, with a factor of so many digits.
MOST_WORDS = 5  # In a cell that is taken apart, such as "3 BHK Apartment".


class Candidate(NamedTuple):
    """Texts may write `factor` times a relation's `values`. With an `expression`, the relation is a new one."""

    name: str
    values: np.ndarray
    expression: str = ""
    factor: Decimal = Decimal(1)

    @property
    def scaled(self) -> np.ndarray:
        return self.values * float(self.factor)

    def reversed(self) -> "Candidate":
        """Return a difference with its two columns swapped."""
        tree = parse_value(self.expression)
        name, expression = proposal(FUNCTIONS[tree.kind], tree.slots[::-1])
        return Candidate(name, -self.values, expression, self.factor)


def proposal(function: Function, columns: Sequence[str]) -> tuple[str, str]:
    """Return the name and the expression of a function of these columns."""
    slots = [f"{{{name}}}" for name in columns]
    is_operator = not function.name.isidentifier()
    expression = f" {function.name} ".join(slots) if is_operator else f"{function.name}({', '.join(slots)})"
    return function.proposed_as.format(*columns), expression


def functions_of_cells(gives: str) -> list[Function]:
    """Return the proposed functions that take a `"number"` or a `"text"` out of a cell."""
    proposed = (function for function in FUNCTIONS.values() if function.proposed_as)
    return [function for function in proposed if function.takes == ("text",) and function.gives == gives]


def columns_with_parts(evidence: Evidence) -> Iterator[str]:
    """Yield the columns whose short cells hold a number, and which most texts do not say whole."""
    mentions = [{mention.value for mention in alignment.mentions} for alignment in evidence.alignments]
    for name in filter(can_be_slot, evidence.names("category", "name", "code")):
        if len(cells := evidence.cells(name)) >= FEW_ROWS and name not in evidence.table.derived:
            has_number = np.isfinite(_row_by_row(evidence, f"number({{{name}}})"))
            numbered = sum(has_number[row] and cell.count(" ") < MOST_WORDS for row, cell in cells.items())
            whole = sum(cell in mentions[row] for row, cell in cells.items())
            if numbered >= MOSTLY * len(cells) > 2 * whole:
                yield name


def cell_parts(evidence: Evidence) -> Iterator[Candidate]:
    """Yield the numbers that stand inside cells, as 3 does in "3 BHK Apartment"."""
    for column, function in product(columns_with_parts(evidence), functions_of_cells("number")):
        name, expression = proposal(function, [column])
        values = _row_by_row(evidence, expression)
        yield from (Candidate(name, values, expression, Decimal(factor)) for factor in function.factors)


def best_derived(evidence: Evidence, columns: list[Candidate], numbers: TextNumbers) -> tuple[list[Candidate], int]:
    """Return the derived values that match the unexplained numbers best, and how many were tried."""
    places = np.flatnonzero(numbers.is_open)[:SCREENED_NUMBERS]
    columns = [column for column in columns if np.isfinite(column.values).sum() >= FEW_ROWS]

    def beyond_chance(candidate: Candidate) -> int:
        return int(numbers.hits(candidate.scaled, places).sum() - numbers.hits(candidate.scaled, places, seed=0).sum())

    with np.errstate(all="ignore"):
        tried = [*_calculations(evidence, columns), *_other_units(columns, numbers)]
        best = sorted(tried, key=beyond_chance, reverse=True)[:SHORTLIST]
        return [candidate for candidate in best if beyond_chance(candidate) > 0], len(tried)


def _calculations(evidence: Evidence, columns: list[Candidate]) -> Iterator[Candidate]:
    """Yield each proposed function of numbers and dates, on each choice of columns."""
    arrays = {column.name: column.values for column in columns}
    dates = [name for name in evidence.names("date") if len(evidence.cells(name)) >= FEW_ROWS]
    names = {"number": list(filter(can_be_slot, arrays)), "date": list(filter(can_be_slot, dates))}
    for function in FUNCTIONS.values():
        if not function.proposed_as or "text" in function.takes:
            continue
        # Plain arithmetic works on NumPy's arrays too, which is far quicker.
        on_arrays = function.in_graph is None and "date" not in function.takes
        choices = [names[kind][: MOST_COMPARED if on_arrays else MOST_COMPARED_BY_ROW] for kind in function.takes]
        for given in combinations(choices[0], 2) if function.symmetry else product(*choices):
            if len(set(given)) == len(given):
                name, expression = proposal(function, given)
                values = function.compute(*map(arrays.get, given)) if on_arrays else _row_by_row(evidence, expression)
                yield from (Candidate(name, values, expression, Decimal(factor)) for factor in function.factors)


def _other_units(columns: list[Candidate], numbers: TextNumbers) -> Iterator[Candidate]:
    """Yield each column with the constant factor, such as 2.54, that best fits the numbers beside one word."""
    places = np.flatnonzero(numbers.is_open & (numbers.sizes > 0))
    for word, _ in Counter(word for place in places for word in numbers.contexts[place]).most_common(FACTOR_CONTEXTS):
        beside_word = np.array([place for place in places if word in numbers.contexts[place]])
        for column in columns:
            sizes = np.abs(column.values[numbers.rows[beside_word]])
            if len(usable := beside_word[sizes > 0]) >= LEAST_CONTEXT:
                # The numbers with the most digits give the best estimate. Of equal fits, the shortest factor wins.
                precisions = numbers.sizes[usable] / numbers.slack[usable]
                ratio = np.median((numbers.sizes[usable] / sizes[sizes > 0])[precisions >= np.median(precisions)])
                factors = [Decimal(f"{ratio:.{digits}g}") for digits in range(1, FACTOR_DIGITS + 1)]
                best = max(factors, key=lambda factor: numbers.hits(column.values * float(factor), usable).sum())
                if best != 1:
                    yield column._replace(factor=best)


def _row_by_row(evidence: Evidence, expression: str) -> np.ndarray:
    tree = parse_value(expression)
    return np.array([evaluate(tree, row) for row in evidence.rows], float)

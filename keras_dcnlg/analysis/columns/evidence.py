"""The sample of rows and texts that the learners share, and their tests against chance."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.data.example import Triple
from keras_dcnlg.values.cells import Column, Row, Table
from keras_dcnlg.values.derived import Derived
from keras_dcnlg.values.expressions import can_be_slot

FEW_ROWS = 20  # With fewer, a test cannot tell chance from a rule.
LEAST_USES = 3  # A word or a format that fewer texts have is taken for a slip.
MOSTLY = 0.9  # The share of cells or texts for which a rule must hold.
PURE = 0.97  # The share of a word's uses that must fall in one case, if it is to say that case. The rest are slips.
REGULAR = 0.98  # If fewer of a column's cells are numbers or dates, a model learns to say the others too.
MOST_COMPARED = 60  # Columns that are compared in pairs. The work grows with the square of their number.
EXAMPLE_REACH = 25  # The characters that an example shows on each side.
Spans = list[list[tuple[int, int]]]  # For each row, the parts of its text that are accounted for.
Value = TypeVar("Value")


class Finding(NamedTuple):
    """Something that was learnt, in plain words, with how often it holds and one text that shows it."""

    description: str
    count: int  # type: ignore[assignment]
    total: int
    example: str

    def __str__(self) -> str:
        return f'{self.description} ({self.count:,} of {self.total:,}), as in "{self.example}"'


class Evidence:
    """A sample of rows with one text each, under a table that grows as more is learnt.

    Attributes:
        rows: Each row's cells, with the values that have been derived so far.
        texts: Each row's text without its markup.
        alignments: The mentions, as of the last call of `align`.
        findings: What has been learnt.
        chances: Warnings of matches that were put down to chance.
    """

    def __init__(self, pairs: Sequence[tuple[Sequence[Triple], str]], table: Table) -> None:
        self._pairs, self.table, self.language = pairs, table, table.language
        self.texts = [without_markup(text) for _, text in pairs]
        self.findings, self.chances, self.alignments = list[Finding](), list[str](), list[Alignment]()
        self.rows = self._rows()

    def names(self, *kinds: str) -> list[str]:
        """Return the relations of these kinds that a model sees, which for grouped columns are their roles."""
        grouped = self.table.groups.roles(False) if self.table.groups else {}
        columns = {name: column for name, column in self.table.columns.items() if name not in grouped}
        return [name for kind in kinds for name, column in columns.items() if column.kind == kind]

    def cells(self, name: str) -> dict[int, str]:
        """Return a relation's filled cells, by row."""
        return {index: cell for index, row in enumerate(self.rows) if (cell := row.text(name))}

    def numbers(self, name: str) -> np.ndarray:
        """Return a relation's number in each row, or NaN."""
        return np.array([row.number(name) if name in row.cells else None for row in self.rows], float)

    def compared_numbers(self) -> dict[str, np.ndarray]:
        """Return the `numbers` of the fullest relations that a condition can name."""
        numbers = {name: self.numbers(name) for name in filter(can_be_slot, self.names("number"))}
        return dict(sorted(numbers.items(), key=lambda entry: -np.isfinite(entry[1]).sum())[:MOST_COMPARED])

    def mentioned(self) -> Spans:
        """Return where each text mentions a value."""
        return [[(mention.start, mention.end) for mention in alignment.mentions] for alignment in self.alignments]

    def example(self, row: int, start: int, end: int) -> str:
        """Return a span of a row's text with the whole words near it."""
        text, reach = self.texts[row], EXAMPLE_REACH
        first, last = text.rfind(" ", 0, max(start - reach, 0)) + 1, f"{text} ".find(" ", min(end + reach, len(text)))
        return " ".join(text[max(first, start - 2 * reach) : min(last, end + 2 * reach)].split())

    def align(self) -> None:
        """Find the mentions again, under the table as it is now."""
        align, self.alignments = Aligner(self.language, True, self.table), []
        for triples, text in self._pairs:
            facts = [Triple(*fact) for fact in self.table.facts(triples)] or triples
            self.alignments.append(with_slots(align(facts, text), {}))

    def change(self, **fields: Any) -> None:
        """Change fields of the table, and read the rows again."""
        self.table = self.table.model_copy(update=fields)
        self.rows = self._rows()

    def change_column(self, name: str, **fields: Any) -> None:
        """Change fields of a column that have no bearing on its values."""
        self.table.columns[name] = self.table.columns[name].model_copy(update=fields)

    def set_formats(self, name: str, formats: Sequence[object], readable: int) -> None:
        """Give a column its formats, or none if no text says it. `readable` counts its numbers or dates."""
        if formats:
            is_regular = bool(readable >= REGULAR * len(self.cells(name)))
            self.change_column(name, formats=list(map(str, formats)), is_regular=is_regular)
        else:  # Too few cells do not show that a column is unsaid, so those are copied as names are.
            self.change_column(name, formats=None if readable < FEW_ROWS else [])

    def add(self, derived: Mapping[str, Derived], column: Column) -> None:
        """Add derived values, which are read as `column` is."""
        if derived:
            columns = self.table.columns | dict.fromkeys(derived, column)
            self.change(derived={**self.table.derived, **derived}, columns=columns)

    def _rows(self) -> list[Row]:
        as_given = self.table.model_copy(update={"derived": {}})
        return [self.table.row(as_given.facts(triples)) for triples, _ in self._pairs]


def is_free(start: int, end: int, taken: Sequence[tuple[int, int]]) -> bool:
    """Return whether a span overlaps none of those that are taken."""
    return all(end <= first or last <= start for first, last in taken)


def are_said(values: Mapping[int, Value], says: Callable[[int, Value], object]) -> bool:
    """Return whether texts say their own row's value significantly more often than that of a distant row."""
    others = deque(values.values())
    others.rotate(len(others) // 2)
    matches, by_chance = (sum(map(bool, map(says, values, dealt))) for dealt in (values.values(), others))
    return matches > 0 and is_beyond_chance(matches, by_chance, len(values), len(set(others)))


def is_beyond_chance(matches: int, by_chance: float, rows: int, distinct: int, needed: float = SIGNIFICANT) -> bool:
    """Return whether `matches` of so many rows are significantly more than those `by_chance`.

    With too few rows or `distinct` values for the test, half of the rows must match. That is not enough for the best
    of many trials, which has a higher `needed` significance.
    """
    if rows < FEW_ROWS or distinct == 1:
        return needed == SIGNIFICANT and 2 * matches >= rows
    return significance(matches, rows, matches + round(by_chance), 2 * rows) >= needed


def needed_significance(trials: int) -> float:
    """Return the significance that the best of so many trials needs: a Bonferroni correction of `SIGNIFICANT`."""
    return SIGNIFICANT + 2 * math.log(max(trials, 1))


def significances(both: Any, first: Any, second: Any, total: Any) -> np.ndarray:
    """Return `significance` for arrays of counts."""
    both, first, second, total = np.broadcast_arrays(*(np.asarray(n, float) for n in (both, first, second, total)))

    def entropy(*counts: np.ndarray) -> np.ndarray:
        return np.sum([count * np.log(np.maximum(count, 1e-9)) for count in counts], axis=0)

    cells = entropy(both, first - both, second - both, total - first - second + both, total)
    ratios = 2 * (cells - entropy(first, total - first, second, total - second))
    return np.where(both * total > first * second, ratios, 0)

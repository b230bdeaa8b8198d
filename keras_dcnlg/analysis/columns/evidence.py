"""The rows and texts that the learners of this package share, and what they report."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.analysis.alignment.slots import with_slots
from keras_dcnlg.analysis.significance import SIGNIFICANT
from keras_dcnlg.data.example import Triple
from keras_dcnlg.values.cells import Column, Row, Table
from keras_dcnlg.values.derived import Derived

FEW_ROWS = 20  # With fewer, a test cannot tell chance from a rule.
LEAST_USES = 3
MOST_COMPARED = 60  # Columns, as the work grows with the square of their number.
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
        rows: Each one's cells, with the values that have been derived so far.
        texts: Each one's text without its markup.
        alignments: The mentions, as of the last call of `align`.
        findings: What has been learnt.
        chances: Warnings of matches that were put down to chance.
    """

    def __init__(self, pairs: Sequence[tuple[Sequence[Triple], str]], table: Table) -> None:
        self._pairs, self.table, self.language = pairs, table, table.language
        self.texts = [without_markup(text) for _, text in pairs]
        self.findings, self.chances = list[Finding](), list[str]()
        self.alignments: list[Alignment] = []
        self.rows = self._rows()

    def align(self) -> None:
        align = Aligner(self.language, True, self.table)
        facts = ([Triple(*fact) for fact in self.table.facts(triples)] or triples for triples, _ in self._pairs)
        self.alignments = [with_slots(align(own, text), {}) for own, (_, text) in zip(facts, self._pairs, strict=True)]

    def change(self, **fields: Any) -> None:
        """Change fields of the table, and read the rows again."""
        self.table = self.table.model_copy(update=fields)
        self.rows = self._rows()

    def change_column(self, name: str, **fields: Any) -> None:
        """Change fields of a column that have no bearing on its values."""
        self.table.columns[name] = self.table.columns[name].model_copy(update=fields)

    def add(self, derived: Mapping[str, tuple[Derived, Column]]) -> None:
        if derived:
            self.change(
                derived=self.table.derived | {name: own for name, (own, _) in derived.items()},
                columns=self.table.columns | {name: column for name, (_, column) in derived.items()},
            )

    def names(self, kind: str) -> list[str]:
        """Return the relations of a kind that a model sees, which for grouped columns are their roles."""
        grouped = self.table.groups.roles(False) if self.table.groups else {}
        return [name for name, column in self.table.columns.items() if column.kind == kind and name not in grouped]

    def numbers(self, name: str) -> np.ndarray:
        """Return a relation's number in each row, or NaN."""
        return np.array([row.number(name) if name in row.cells else None for row in self.rows], float)

    def around(self, row: int, start: int, end: int, reach: int = 25) -> str:
        """Return a span of a row's text with the whole words near it."""
        text = self.texts[row]
        first, last = text.rfind(" ", 0, max(start - reach, 0)) + 1, f"{text} ".find(" ", min(end + reach, len(text)))
        return " ".join(text[max(first, start - 2 * reach) : min(last, end + 2 * reach)].split())

    def _rows(self) -> list[Row]:
        as_given = self.table.model_copy(update={"derived": {}})
        return [self.table.row(as_given.facts(triples)) for triples, _ in self._pairs]


def dealt_to_others(by_row: Mapping[int, Value]) -> dict[int, Value]:
    """Return each row with the value of one that is far from it, to show what matches by chance."""
    values = deque(by_row.values())
    values.rotate(len(values) // 2)
    return dict(zip(by_row, values, strict=True))


def needed_significance(trials: int) -> float:
    """Return the significance at which the best of so many trials is no likelier by chance than a single one."""
    return SIGNIFICANT + 2 * math.log(max(trials, 1))


def significances(both: Any, first: Any, second: Any, total: Any) -> np.ndarray:
    """Return `significance` for arrays of counts."""
    both, first, second, total = np.broadcast_arrays(*(np.asarray(one, float) for one in (both, first, second, total)))

    def entropy(*counts: np.ndarray) -> np.ndarray:
        return np.sum([count * np.log(np.maximum(count, 1e-9)) for count in counts], axis=0)

    cells = entropy(both, first - both, second - both, total - first - second + both, total)
    return np.where(
        both * total > first * second, 2 * (cells - entropy(first, total - first, second, total - second)), 0
    )

"""Notice the rows of a table that are headers: its own again, or another table's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.tables.guessing import SAMPLE_ROWS, SENTENCE_END
from keras_dcnlg.data.tables.headers import Row, count_roles
from keras_dcnlg.rules.cells import UNKNOWN_MARKERS
from keras_dcnlg.rules.columns import column_key

_NUMBER = re.compile(r"[^\w\s.+-]? ?[-+]?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})? ?[^\w\s]?")


class Shape:
    """Follows the rows under a header, and remembers what each column holds."""

    def __init__(self, names: Sequence[str], options: ReadOptions) -> None:
        self.names, self._options = list(names), options
        self._keys = {column_key(name): name for name in names if name}
        self._longest = 2 * max(map(len, names))  # No longer cell can be a name, so none is put through `column_key`.
        self._with_numbers, self._words = set[str](), defaultdict[str, set[str]](set)  # The words are a sample.
        self._follows_title = self._has_gaps = False

    def takes_as_header(self, row: Row) -> bool:
        """Return whether the row has the header's names, in any order. The rows below are then read in that order."""
        given = (column_key(cell) if len(cell) <= self._longest else "\n" for cell in row.cells)
        keys = list(takewhile(lambda key: not key or key in self._keys, given))  # Most rows fail at their first cell.
        if len(keys) < len(row.cells) or set(keys) - {""} != self._keys.keys():
            return False
        self.names = [self._keys.get(key, "") for key in keys]
        return True

    def is_other_header(self, row: Row, below: Row | None) -> bool:
        """Return whether the row seems to head another table, of which `below` would be the first row."""
        cells, follows_title = self._filled(row), self._follows_title
        follows_gap = (row.follows_gap or follows_title) and not self._has_gaps
        self._has_gaps |= follows_gap and len(cells) > 1  # Then blank rows mean nothing in this table.
        self._follows_title = follows_gap and len(cells) < 2
        if len(cells) < 2 or any(_NUMBER.fullmatch(cell) or SENTENCE_END.search(cell) for _, cell in cells):
            return False
        named = [
            name == self._keys[key]
            for name, cell in cells
            if len(cell) <= self._longest and (key := column_key(cell)) in self._keys
        ]
        has_role = count_roles([cells[0][1]], self._options) > 0
        if (len(named) > 1 and 2 * len(named) >= len(cells)) or (has_role and (any(named) or follows_gap)):
            return True
        if not (follows_gap and below and self._breaks_numbers(row)):
            return False
        # A word among numbers may be data too, such as "free" for a price, so a header needs a second sign.
        is_cased_as_header = _initial_cases(cell for _, cell in cells) == _initial_cases(self._keys.values())
        has_known_value = any(cell in self._words[name] for name, cell in cells)
        return not has_known_value and (follows_title or is_cased_as_header or self._breaks_numbers(below))

    def remember(self, row: Row) -> None:
        """Take note of a row of data."""
        for name, cell in self._filled(row):
            if _NUMBER.fullmatch(cell):
                self._with_numbers.add(name)
            elif len(self._words[name]) < SAMPLE_ROWS and cell.lower() not in UNKNOWN_MARKERS:
                self._words[name].add(cell)

    def _filled(self, row: Row) -> list[tuple[str, str]]:
        return [(name, cell) for name, cell in zip(self.names, row.cells, strict=False) if cell]

    def _breaks_numbers(self, row: Row) -> bool:
        """Return whether the row has a word in a column that has had only numbers."""
        return any(
            cell[0].isalpha() and cell.lower() not in (*UNKNOWN_MARKERS, "na", "none") and not re.search(r"\d", cell)
            for name, cell in self._filled(row)
            if name in self._with_numbers and not self._words[name]
        )


def _initial_cases(cells: Iterable[str]) -> set[bool]:
    return {cell[0].isupper() for cell in cells}

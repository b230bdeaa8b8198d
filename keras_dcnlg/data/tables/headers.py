"""Which row is a table's header, what it calls each column, and which later rows are headers too."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, takewhile, zip_longest
from typing import NamedTuple

from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.tables.guessing import SAMPLE_ROWS, SENTENCE_END, is_role_name, is_text_name
from keras_dcnlg.data.tables.meaning_representations import MR_NAMES
from keras_dcnlg.values.cells import UNKNOWN_MARKERS
from keras_dcnlg.values.keys import column_key

TITLE_ROWS = 20
_NUMBER = re.compile(r"[^\w\s.+-]? ?[-+]?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})? ?[^\w\s]?")


class Row(NamedTuple):
    origin: str
    cells: list[str]  # Stripped.
    follows_gap: bool = False  # Whether a blank row stands above it.
    merged: tuple[tuple[int, int], ...] = ()  # The first and last index of each cell that spans columns.

    def spread(self) -> list[str]:
        """Return the cells, with a merged one's text in each of its columns."""
        cells = list(self.cells)
        for first, last in self.merged:
            cells[first : last + 1] = [cells[first]] * (last + 1 - first)
        return cells

    def values(self) -> list[str]:
        """Return the value of each column. One merged cell that stands alone is a heading, and is not spread."""
        return self.spread() if self.merged and sum(map(bool, self.cells)) > 1 else self.cells


def find_header(rows: Sequence[list[str]], options: ReadOptions) -> int:
    """Return the index of the header: a title above it fills too few of the columns that the rows use."""
    counts = Counter(index for cells in rows for index, cell in enumerate(cells) if cell)
    used = {index for index, count in counts.items() if 2 * count >= len(rows)}
    top = [{index for index, cell in enumerate(cells) if cell} for cells in rows[:TITLE_ROWS]]
    wide = [index for index, named in enumerate(top) if len(named) > 1]
    full = next(chain((index for index in wide if used - {0} <= top[index]), wide), None)
    for index, named in enumerate(top):
        if named == {0} and column_key(rows[index][0]) in MR_NAMES:
            return index
        if len(named) > 1 and 2 * len(named) > len(used) and (roles := count_roles(rows[index], options)):
            # Cells of data may happen to say "title" and "text", so a row below a full one needs more than that.
            is_first = full is None or index <= full or len(named) > len(top[full])
            if is_first or (roles > 1 and _heads_texts(rows[index], rows[index + 1 :], options)):
                return index
    return full or 0


def count_roles(cells: Iterable[str], options: ReadOptions) -> int:
    """Return how many of the cells name a subject or text column, which marks their row as a header."""
    given = {column_key(name) for name in (options.subject, *options.text) if name} | MR_NAMES
    return sum(len(cell) < 200 and (column_key(cell) in given or is_role_name(cell)) for cell in cells if cell)


def header_rows(rows: Sequence[Row], found: int) -> range:
    """Return the indices of the header's rows: two, if one names groups of the other's columns."""
    if found + 1 < len(rows) and _groups(rows[found], rows[found + 1]):
        return range(found, found + 2)
    return range(
        found - (found > 0 and bool(rows[found - 1].merged) and _groups(rows[found - 1], rows[found])), found + 1
    )


def column_names(header: Sequence[Row]) -> list[str]:
    """Return each column's name. Under a group, it is the group's and its own, as in `size length`."""
    if len(header) == 1:
        return [" ".join(name.split()) for name in header[0].spread()]
    names, group = [], ""
    for upper, lower in zip_longest(header[0].spread(), header[1].spread(), fillvalue=""):
        # With no merged cells to tell, a group reaches as far as the next name.
        group = upper or (group if lower and not header[0].merged else "")
        names.append(" ".join(f"{group} {'' if lower == group else lower}".split()))
    return names


def _heads_texts(cells: Sequence[str], below: Sequence[list[str]], options: ReadOptions) -> bool:
    """Return whether a cell names a column of texts or MRs, and has such under it."""
    given = set(map(column_key, options.text)) | MR_NAMES
    columns = [at for at, cell in enumerate(cells) if column_key(cell) in given or is_text_name(cell)]
    texts = [row[at] for row in below for at in columns if row[at : at + 1] not in ([], [""])]
    return 2 * sum(" " in text or not text[-1].isalnum() or not text.isascii() for text in texts) >= len(texts)


def _groups(upper: Row, lower: Row) -> bool:
    """Return whether a row's cells name groups of the columns that the next row names."""
    pairs = list(zip_longest(upper.cells, lower.cells, fillvalue=""))
    under = [at for at, (top, own) in enumerate(pairs) if at and own and not top and all(pairs[at - 1])]
    if (
        not under
        or lower.follows_gap
        or not all(any(map(str.isalpha, own)) or own.isdigit() for _, own in pairs if own)
    ):
        return False
    # A column outside the groups has one name only, and a title has a single cell that starts at the edge.
    has_plain_column = any(top and own in ("", top) for top, own in pairs[: under[0]])
    is_title = sum(map(bool, upper.cells)) == 1 and bool(upper.cells[0])
    return has_plain_column or (
        any(first < under[0] <= last for first, last in upper.merged) and not is_title and not upper.cells[0]
    )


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

"""Which row is a table's header, what it calls each column, and which later rows are headers too."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, takewhile, zip_longest
from typing import NamedTuple

from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError, Origin
from keras_dcnlg.data.tables.guessing import SAMPLE_ROWS, SENTENCE_END, is_role_name, is_text_name
from keras_dcnlg.data.tables.meaning_representations import MR_NAMES
from keras_dcnlg.values.cells import UNKNOWN_MARKERS
from keras_dcnlg.values.keys import column_key

TITLE_ROWS = 20  # The header is among the first so many rows that are not blank.
LONGEST_NAME = 200  # A longer cell is not compared with the names of roles, which would be slow.
_NUMBER = re.compile(r"[^\w\s.+-]? ?[-+]?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})? ?[^\w\s]?")


class Row(NamedTuple):
    """A row of a CSV file or a sheet, before its columns have names."""

    origin: Origin
    cells: list[str]  # Stripped.
    follows_gap: bool = False  # Whether a blank row stands above it.
    merged: tuple[tuple[int, int], ...] = ()  # The first and last index of each cell that spans columns.
    error: BadRowError | None = None  # Why it could not be split into cells.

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
    """Return the index of the header among rows that are not blank.

    It is the first row that names a subject or text column, or else the first that fills the columns which most rows
    use. A title fills too few of them.
    """
    counts = Counter(column for cells in rows for column, cell in enumerate(cells) if cell)
    used = {column for column, count in counts.items() if 2 * count >= len(rows)}
    filled = [{column for column, cell in enumerate(cells) if cell} for cells in rows[:TITLE_ROWS]]
    wide = [index for index, columns in enumerate(filled) if len(columns) > 1]
    full = next(chain((index for index in wide if used - {0} <= filled[index]), wide), None)
    for index, columns in enumerate(filled):
        if columns == {0} and column_key(rows[index][0]) in MR_NAMES:
            return index
        if len(columns) > 1 and 2 * len(columns) > len(used) and (roles := count_roles(rows[index], options)):
            # Cells of data may happen to say "title" and "text", so a row below a full one needs more than that.
            is_first = full is None or index <= full or len(columns) > len(filled[full])
            if is_first or (roles > 1 and _heads_texts(rows[index], rows[index + 1 :], options)):
                return index
    return full or 0


def count_roles(cells: Iterable[str], options: ReadOptions) -> int:
    """Return how many of the cells name a subject or text column, which marks their row as a header."""
    given = {column_key(name) for name in (options.subject, *options.text) if name} | MR_NAMES
    return sum(len(cell) < LONGEST_NAME and (column_key(cell) in given or is_role_name(cell)) for cell in cells if cell)


def header_rows(rows: Sequence[Row], found: int) -> list[Row]:
    """Return the header at index `found`, with the row below or above it if the two make one header."""
    if found + 1 < len(rows) and _names_groups(rows[found], rows[found + 1]):
        return [rows[found], rows[found + 1]]
    if found > 0 and rows[found - 1].merged and _names_groups(rows[found - 1], rows[found]):
        return [rows[found - 1], rows[found]]
    return [rows[found]]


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
    """Return whether a cell names a column of texts or MRs, and at least half the cells under it look like those."""
    given = set(map(column_key, options.text)) | MR_NAMES
    columns = [at for at, cell in enumerate(cells) if column_key(cell) in given or is_text_name(cell)]
    texts = [row[at] for row in below for at in columns if row[at : at + 1] not in ([], [""])]
    return 2 * sum(" " in text or not text[-1].isalnum() or not text.isascii() for text in texts) >= len(texts)


def _names_groups(upper: Row, lower: Row) -> bool:
    """Return whether a row names groups of the next row's columns, as `price` does above `low` and `high`."""
    pairs = list(zip_longest(upper.cells, lower.cells, fillvalue=""))
    # The second column of each group has a lower name alone, and follows a column with both names.
    seconds = [at for at, (top, bottom) in enumerate(pairs) if at and bottom and not top and all(pairs[at - 1])]
    are_names = all(any(map(str.isalpha, cell)) or cell.isdigit() for cell in lower.cells if cell)
    if not seconds or lower.follows_gap or not are_names:
        return False
    # A column outside the groups has one name only. A title starts in the first column, and a merged group does not.
    has_plain_column = any(top and bottom in ("", top) for top, bottom in pairs[: seconds[0]])
    return has_plain_column or (not upper.cells[0] and any(first < seconds[0] <= last for first, last in upper.merged))


class HeaderWatcher:
    """Notices a second header among the rows under the first, by its names and by what each column has held."""

    def __init__(self, names: Sequence[str], options: ReadOptions) -> None:
        self.names, self._options = list(names), options
        self._keys = {column_key(name): name for name in names if name}
        self._longest = 2 * max(map(len, names))  # A longer cell is no name, and skips the slow `column_key`.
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

    def is_other_header(self, row: Row, below: Row) -> bool:
        """Return whether the row seems to head another table, of which `below` would be the first row."""
        cells, follows_title = self._filled(row), self._follows_title
        follows_gap = (row.follows_gap or follows_title) and not self._has_gaps
        self._has_gaps |= follows_gap and len(cells) > 1  # Then blank rows mean nothing in this table.
        self._follows_title = follows_gap and len(cells) < 2
        if len(cells) < 2 or any(_NUMBER.fullmatch(cell) or SENTENCE_END.search(cell) for _, cell in cells):
            return False
        # For each cell that repeats a column's name, whether it stands in that column.
        repeats = [
            name == self._keys[key]
            for name, cell in cells
            if len(cell) <= self._longest and (key := column_key(cell)) in self._keys
        ]
        has_role = count_roles([cells[0][1]], self._options) > 0
        if (len(repeats) > 1 and 2 * len(repeats) >= len(cells)) or (has_role and (any(repeats) or follows_gap)):
            return True
        if not (follows_gap and below.cells and self._breaks_numbers(row)):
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

"""A table with a column `triples`, whose cells have one `subject | relation | object` a line."""

import re
from collections.abc import Iterable, Iterator, Sequence

from keras_dcnlg.data.example import Example, attempt
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.requests import unescape
from keras_dcnlg.data.tables.cells import Cells, usable_cells
from keras_dcnlg.data.tables.meaning_representations import text_columns
from keras_dcnlg.errors import InputError
from keras_dcnlg.rules.columns import column_key

TRIPLES = "triples"
_PART = r"((?:\\.|[^|\\])*+)\|"
_LINE = re.compile(f"{_PART * 2}(.*)")


def has_triples(names: Sequence[str], sample: Sequence[Cells]) -> bool:
    return any(column_key(name) == TRIPLES and _LINE.match(value) for cells in sample for name, value in cells)


def read_triples(
    names: Sequence[str], rows: Iterable[tuple[str, Cells] | InputError], options: ReadOptions, place: str
) -> Iterator[Example | InputError]:
    """Yield an example for each row."""
    texts = text_columns([name for name in names if column_key(name) != TRIPLES], options, place)
    for row in rows:
        if isinstance(row, InputError):
            yield row
            continue
        origin, cells = row[0], {column_key(name): value for name, value in row[1]}
        read = usable_cells((cell for cell in row[1] if cell[0] in texts or column_key(cell[0]) == TRIPLES), origin)
        if isinstance(read, InputError):
            yield read
            continue
        lines = [line for line in cells.get(TRIPLES, "").split("\n") if line.strip()]
        triples = [[*map(unescape, found.groups())] if (found := _LINE.fullmatch(line)) else line for line in lines]
        references = [value for name, value in read if name in texts]
        yield attempt(triples, references, id=cells.get("id"), category=cells.get("category"), origin=origin)

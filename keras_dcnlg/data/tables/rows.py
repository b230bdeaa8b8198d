"""Rows of cells under a header, from whatever kind of file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, zip_longest

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import GivenTable, ReadOptions
from keras_dcnlg.data.tables.cells import Cells
from keras_dcnlg.data.tables.guessing import SAMPLE_ROWS
from keras_dcnlg.data.tables.headers import Row, Shape, column_names, find_header, header_rows
from keras_dcnlg.data.tables.layout import Layout
from keras_dcnlg.data.tables.meaning_representations import has_mrs, has_triples, read_mrs, read_triples
from keras_dcnlg.errors import InputError


def read_table(
    rows: Iterable[Row | InputError], given: GivenTable, options: ReadOptions, place: str
) -> Iterator[Example | InputError]:
    """Yield one example a row; or, in a table of MRs, one for each distinct MR. `given` is told of the headers."""
    options.trace.originals.append(given)
    rows = filled(rows)
    start = list(islice(rows, SAMPLE_ROWS))
    sound = [row for row in start if isinstance(row, Row)]
    if not sound:
        yield from chain(start, (row for row in rows if isinstance(row, InputError)))
        return
    header = [sound[at] for at in header_rows(sound, find_header([row.cells for row in sound], options))]
    end = start.index(header[-1])
    if errors := [row for row in start[:end] if isinstance(row, InputError)]:
        raise errors[0]  # It may be the real header.
    if start[0] != header[0]:
        options.note(header[0].origin, "taking this as the header, and passing over what stands above it.")
    if len(header) > 1:
        options.note(header[0].origin, "taking this row and the next together as the header.")
    names = column_names(header)
    given.headers |= {row.origin: names if len(header) > 1 else None for row in header}
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            options.note(place, f"{count} columns are called '{name}'; the cells of all are read.")

    body = _body(chain(start[end + 1 :], rows), header, given, options)
    first = list(islice(body, SAMPLE_ROWS))
    sample = [row[1] for row in first if not isinstance(row, InputError)]
    names = list(filter(None, names))
    if has_mrs(names, sample):
        yield from read_mrs(names, chain(first, body), options, place)
    elif has_triples(names, sample):
        yield from read_triples(names, chain(first, body), options, place)
    elif not sample and len(first) < SAMPLE_ROWS:
        yield from (row for row in first if isinstance(row, InputError))
    else:
        yield from Layout(names, sample, options, place).examples(chain(first, body))


def filled(rows: Iterable[Row | InputError]) -> Iterator[Row | InputError]:
    """Yield the rows that are not blank, each of which knows whether it follows one that is."""
    follows_gap = False
    for row in rows:
        if isinstance(row, InputError):
            yield row
        elif any(row.cells):
            yield row._replace(follows_gap=True) if follows_gap else row
        follows_gap = isinstance(row, Row) and not any(row.cells)


def _body(
    rows: Iterable[Row | InputError], header: list[Row], given: GivenTable, options: ReadOptions
) -> Iterator[tuple[str, Cells] | InputError]:
    shape, repeats = Shape(column_names(header), options), [row.cells for row in header if len(header) > 1]
    for row, below in pairwise(chain(rows, [None])):
        if not isinstance(row, Row):
            yield from filter(None, [row])
        elif row.cells in repeats:  # Joined files repeat their header.
            given.headers[row.origin] = shape.names
        elif shape.takes_as_header(row):
            given.headers[row.origin] = None
        elif shape.is_other_header(row, below if isinstance(below, Row) else None):
            # All the rows below it would be wrong, so it cannot be skipped.
            raise InputError(
                f"{row.origin}: seems to be the header of another table. Put each table in a file of its own. "
                "If it is data, remove any blank row above it, or rename the columns that it repeats."
            )
        else:
            shape.remember(row)
            yield _named(row, shape.names, options)


def _named(row: Row, names: list[str], options: ReadOptions) -> tuple[str, Cells] | InputError:
    cells = []
    given = row.values()[: max(len(names), len(row.cells))]
    for index, (name, cell) in enumerate(zip_longest(names, given, fillvalue="")):
        if cell and name:
            cells.append((name, cell))
        elif cell and index == 0:  # pandas and R write their row labels there.
            options.note(row.origin, "passing over the first column, which has no name.")
        elif cell:
            return InputError(
                f"{row.origin}: cell {index + 1}, {cell[:40]!r}, has no column name above it. "
                "Name that column, or put quotes around a cell that holds the separator."
            )
    if any(names[len(given) :]):
        options.note(row.origin, "taking the last cells as empty in rows that are shorter than the header.")
    return row.origin, list(dict.fromkeys(cells)) if row.merged else cells

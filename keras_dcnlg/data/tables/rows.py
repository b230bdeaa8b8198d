"""Turn a table's rows into examples, from whatever kind of file: find the header, name the cells, and read them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, pairwise, zip_longest

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError, GivenTable
from keras_dcnlg.data.tables.cells import NamedRow
from keras_dcnlg.data.tables.guessing import SAMPLE_ROWS
from keras_dcnlg.data.tables.headers import HeaderWatcher, Row, column_names, find_header, header_rows
from keras_dcnlg.data.tables.layout import Layout
from keras_dcnlg.data.tables.meaning_representations import has_mrs, has_triples, read_mrs, read_triples
from keras_dcnlg.errors import InputError


def read_table(rows: Iterable[Row], given: GivenTable, options: ReadOptions, place: str) -> Iterator[Example]:
    """Yield the examples of a CSV file or a sheet, and record its header rows in `given`."""
    options.trace.originals.append(given)
    rows = _without_blanks(rows)
    start = list(islice(rows, SAMPLE_ROWS))
    if not (sound := [row for row in start if not row.error]):
        _report_errors(chain(start, rows), options)
        return
    header = header_rows(sound, find_header([row.cells for row in sound], options))
    end = start.index(header[-1])
    if errors := [row.error for row in start[:end] if row.error]:
        raise errors[0]  # That row may be the real header.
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
    yield from read_named_rows(list(filter(None, names)), body, options, place)


def read_named_rows(
    names: list[str],
    rows: Iterator[NamedRow],
    options: ReadOptions,
    place: str,
    aliases: Mapping[str, set[str]] | None = None,
) -> Iterator[Example]:
    """Yield the examples of a table's body or of records. The first rows tell if a column holds MRs or triples."""
    first = list(islice(rows, SAMPLE_ROWS))
    sample, rows = [row.cells for row in first if not row.error], chain(first, rows)
    if has_mrs(names, sample):
        yield from read_mrs(names, rows, options, place)
    elif has_triples(names, sample):
        yield from read_triples(names, rows, options, place)
    elif sample or len(first) == SAMPLE_ROWS:
        yield from Layout(names, sample, options, place, aliases).examples(rows)
    else:
        _report_errors(rows, options)


def _report_errors(rows: Iterable[Row | NamedRow], options: ReadOptions) -> None:
    """Raise or skip the errors of a table that has no sound row."""
    for row in rows:
        with options.skipping_bad_row():
            if row.error:
                raise row.error


def _without_blanks(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows that are not blank, and mark those that follow a blank one."""
    follows_gap = False
    for row in rows:
        is_blank = not row.error and not any(row.cells)
        if not is_blank:
            yield row._replace(follows_gap=True) if follows_gap else row
        follows_gap = is_blank


def _body(rows: Iterable[Row], header: list[Row], given: GivenTable, options: ReadOptions) -> Iterator[NamedRow]:
    """Yield the rows of data under a header. Files that were joined repeat their header, perhaps in another order."""
    watcher = HeaderWatcher(column_names(header), options)
    double_header = [row.cells for row in header if len(header) > 1]
    for row, below in pairwise(chain(rows, [Row(header[0].origin, [])])):  # A blank row stands below the last.
        if row.error:
            yield NamedRow(row.origin, error=row.error)
        elif row.cells in double_header:
            given.headers[row.origin] = watcher.names
        elif watcher.takes_as_header(row):
            given.headers[row.origin] = None
        elif watcher.is_other_header(row, below):
            # All the rows below it would be wrong, so it cannot be skipped.
            raise InputError(
                f"{row.origin}: seems to be the header of another table. Put each table in a file of its own. "
                "If it is data, remove any blank row above it, or rename the columns that it repeats."
            )
        else:
            watcher.remember(row)
            yield _named(row, watcher.names, options)


def _named(row: Row, names: list[str], options: ReadOptions) -> NamedRow:
    cells = []
    values = row.values()[: max(len(names), len(row.cells))]
    for index, (name, cell) in enumerate(zip_longest(names, values, fillvalue="")):
        if cell and name:
            cells.append((name, cell))
        elif cell and index == 0:  # pandas and R write their row labels there.
            options.note(row.origin, "passing over the first column, which has no name.")
        elif cell:
            problem = (
                f"cell {index + 1}, {cell[:40]!r}, has no column name above it. "
                "Name that column, or put quotes around a cell that holds the separator."
            )
            return NamedRow(row.origin, error=BadRowError(row.origin, problem))
    if any(names[len(values) :]):
        options.note(row.origin, "taking the last cells as empty in rows that are shorter than the header.")
    return NamedRow(row.origin, list(dict.fromkeys(cells)) if row.merged else cells)

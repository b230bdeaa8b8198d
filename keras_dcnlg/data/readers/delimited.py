"""CSV and its kin, whatever separates the cells."""

import codecs
import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import BadRowError, Dialect, GivenTable, Origin
from keras_dcnlg.data.readers.formats import SEPARATORS, format_by_name, register_format
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.tables.cells import CsvCell, unguarded
from keras_dcnlg.data.tables.headers import Row, count_roles, find_header
from keras_dcnlg.data.tables.rows import read_table

SEPARATOR_LINE = re.compile(r'"?sep=([^"\w ])"?[,;\t ]*', re.IGNORECASE)  # Excel's.
LINE_ENDS = ("\r\n", "\n", "\r")
SAMPLE_LINES = 100  # The separator is chosen by the first so many lines.
RETRIED_LINES = 1000  # After an open quote has swallowed more, going back for each would take quadratic time.
OPEN_QUOTE = (
    'a quote (") opens a cell but does not close it. Close it at the end of the cell, '
    'and write a quote inside the cell twice ("").'
)

Line = tuple[int, str]  # Its number and its text.


@register_format("e2e", also_reads=lambda path: format_by_name(path) in ("csv", "tsv"))
@register_format("tsv", ".tsv", ".tab")
@register_format("csv", ".csv")
def read_csv(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    separator, first_line = _find_separator(source, options)
    given = GivenTable(partial(_given_rows, source, separator, first_line), _dialect(source, separator, first_line))
    rows = _rows(islice(source.lines(), first_line - 1, None), separator, source)
    return read_table(rows, given, options, source.name)


def delimited_rows(source: InputFile) -> Iterator[Row]:
    """Yield a file's rows, blank ones too, as its separator splits them."""
    separator, first_line = _find_separator(source, ReadOptions())
    return _rows(islice(source.lines(), first_line - 1, None), separator, source)


def _find_separator(source: InputFile, options: ReadOptions) -> tuple[str, int]:
    """Return the separator, and the number of the table's first line."""
    start = list(islice(source.lines(), SAMPLE_LINES))
    number, first = next(((number, line) for number, line in start if line.strip()), (0, ""))
    if declared := SEPARATOR_LINE.fullmatch(first):
        return declared[1], number + 1
    is_tsv = (options.format or format_by_name(source.path)) == "tsv"
    separators = f"\t{SEPARATORS}" if is_tsv else SEPARATORS  # Of equally good ones, the first wins.
    return max(separators, key=lambda separator: _fit(_rows(start, separator, source), options)), 1


def _fit(split: Iterable[Row], options: ReadOptions) -> tuple[bool, int, int]:
    """Score one way to split the lines: does the header name a role, how many rows fit under it, how wide is it?"""
    if not (rows := [row.cells for row in split if any(row.cells)]):
        return False, 0, 0
    header, *body = rows[find_header(rows, options) :]
    width, is_named = len(header), count_roles(header, options) > 0
    fitting = sum(len(cells) >= min(2, width) and not any(cells[width:]) for cells in body)
    return is_named, 1 + fitting if is_named or width > 1 else 0, width


def _rows(lines: Iterable[Line], separator: str, source: InputFile) -> Iterator[Row]:
    for origin, cells, _ in _split(lines, separator, source):
        if cells is None:
            yield Row(origin, [], error=BadRowError(origin, OPEN_QUOTE))
        elif len(cells) > source.limits.columns:
            raise source.limits.exceeded("columns", origin)
        else:
            yield Row(origin, [unguarded(cell.strip()).strip() for cell in cells])


def _split(lines: Iterable[Line], separator: str, source: InputFile) -> Iterator[tuple[Origin, list[str] | None, str]]:
    """Yield each row's origin, its cells (`None` if its quotes are broken) and its lines as one text.

    A quote that is left open swallows the lines below it. Those are read again, so that it spoils only its own row.
    """
    csv.field_size_limit(max(csv.field_size_limit(), source.limits.line_length))
    lines = iter(lines)
    again: deque[Line] = deque()  # Swallowed lines.
    taken: list[Line] = []  # The lines of the current row.

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, None):
            size = len(line[1]) + (size + 1 if taken else 0)
            taken.append(line)
            if size > source.limits.line_length:
                raise source.limits.exceeded("line_length", f"{source.name}, the quoted cell from line {taken[0][0]}")
            yield line[1] if line[1].endswith(LINE_ENDS) else f"{line[1]}\n"

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield Origin(source.name, "line", taken[0][0]), cells, "".join(line for _, line in taken)
                taken.clear()
            return
        except csv.Error:
            (number, line), *swallowed = taken
        origin = Origin(source.name, "line", number)
        if len(swallowed) > RETRIED_LINES:
            raise BadRowError(origin, OPEN_QUOTE)
        again.extendleft(reversed(swallowed))
        taken.clear()
        yield origin, _loose_cells(line.rstrip("\r\n"), separator), line


def _loose_cells(line: str, separator: str) -> list[str] | None:
    """Return the cells of a line that breaks CSV's rules for quotes, as `"Hot" glaze` does; `None` if it is unclear."""
    cells = line.split(separator)
    if separator != "\t":  # Many programs write tab-separated quotes as they are.
        padded = re.compile(rf'(?<!")((?:"")*+") +(?={re.escape(separator)}|$)')
        try:
            cells = next(csv.reader([padded.sub(r"\1", line)], delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            if any(cell.count('"') % 2 for cell in cells):
                return None
    return cells


def _dialect(source: InputFile, separator: str, first_line: int) -> Dialect:
    """Return how the file is spelt."""
    start = [line for _, line in islice(source.lines(keep_ends=True), first_line)]
    line_end = next((end for end in LINE_ENDS if start[-1].endswith(end)), Dialect().line_end)
    encoding, preamble = codecs.lookup(source.encoding).name, "".join(start[: first_line - 1])
    # Python's own codecs with a byte order mark would write it in this machine's order.
    for marked in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8"):
        if source.head.startswith("\ufeff".encode(marked)):
            return Dialect(separator, marked, line_end, f"\ufeff{preamble}")
    is_ascii = all(block.isascii() for block in source.blocks()) and encoding == "utf-8"
    return Dialect(separator, "ascii" if is_ascii else encoding, line_end, preamble)


def _given_rows(source: InputFile, separator: str, first_line: int) -> Iterator[tuple[Origin, list[str]]]:
    """Yield every row with its cells as they stand, even one that cannot be read."""
    lines = islice(source.lines(keep_ends=True), first_line - 1, None)
    for origin, cells, text in _split(lines, separator, source):
        given = text.rstrip("\r\n").split(separator) if cells is None else _with_spaces(cells, text, separator)
        yield origin, list(map(CsvCell.of, given))


def _with_spaces(cells: list[str], text: str, separator: str) -> list[str]:
    """Return a row's cells with the spaces before them, which reading skips, unless those stand before a quote."""
    with suppress(csv.Error):
        spaced = next(csv.reader([text], delimiter=separator), [])
        if [cell.strip() for cell in spaced] == [cell.strip() for cell in cells]:
            return spaced
    return cells

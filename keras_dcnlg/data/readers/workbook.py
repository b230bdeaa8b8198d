"""Excel's `.xlsx`."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import openpyxl
from defusedxml import ElementTree
from openpyxl.cell.text import Text
from openpyxl.utils import column_index_from_string

from keras_dcnlg.compat import set_shared_strings, sheet_part, sheet_xml
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.excel.package import LAST_ROW
from keras_dcnlg.data.excel.showing import show_cell
from keras_dcnlg.data.options import GivenSheet, GivenTable, ReadOptions
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.tables.cells import BadCell
from keras_dcnlg.data.tables.headers import TITLE_ROWS, Row, count_roles, find_header
from keras_dcnlg.data.tables.rows import read_table
from keras_dcnlg.errors import DataWarning, InputError, suggest
from keras_dcnlg.values.keys import column_key

MERGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
ROW_OR_VALUE = re.compile(rb'<(?:\w+:)?(?:row\b(?:[^<>]*? r="(\d+)")?|([vf]|is)\b)')
RECALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')
LINE_BREAK = re.compile(r"\r\n?")
STRICT = b"http://purl.oclc.org/ooxml/spreadsheetml/main"


class Sheet(NamedTuple):
    """One sheet, opened once for its values and once for its formulas."""

    values: Any
    formulas: Any
    has_placeholders: bool  # Whether its writer asks for the formulas to be worked out on opening.


def read_xlsx(source: InputFile, options: ReadOptions) -> Iterator[Example | InputError]:
    packed = b"".join(source.blocks())
    with _library(source):
        archive = zipfile.ZipFile(io.BytesIO(packed))
    # zipfile never unpacks more than the size that a part declares.
    if sum(part.file_size for part in archive.infolist()) > source.limits.unpacked_size:
        raise source.limits.exceeded("unpacked_size", source.name)
    with _library(source):
        settings = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("/workbook.xml"))
    if STRICT in settings:
        raise InputError(
            f"{source.name}: a Strict Open XML workbook, which cannot be read. Save it as an Excel Workbook, or as CSV."
        )
    with _library(source):
        values, formulas = (
            openpyxl.load_workbook(io.BytesIO(packed), read_only=True, data_only=data_only, keep_links=False)
            for data_only in (True, False)
        )
        if strings := _strings_with_escapes(archive):
            for sheet in values.worksheets:
                set_shared_strings(sheet, strings)
        is_stale = bool(RECALCULATED.search(settings))
        sheets = {sheet.title: Sheet(sheet, formulas[sheet.title], is_stale) for sheet in values.worksheets}
    title = _choose(sheets, source, options)
    if title is not None:
        sheet = sheets[title]
        given = GivenTable(partial(_given_rows, sheet, source), GivenSheet(packed, sheet_part(sheet.values)))
        yield from read_table(_tidy_rows(sheet, source, options), given, options, f"{source.name}, sheet '{title}'")


def _strings_with_escapes(archive: zipfile.ZipFile) -> list[str]:
    """Return the workbook's table of strings if openpyxl would spoil it, as it deletes every "x005F_"."""
    xml = next((archive.read(name) for name in archive.namelist() if name.lower().endswith("/sharedstrings.xml")), b"")
    return [Text.from_tree(item).content for item in ElementTree.fromstring(xml)] if b"x005F_" in xml else []


@contextmanager
def _library(source: InputFile) -> Iterator[None]:
    """Turn whatever openpyxl raises for a damaged file into `InputError`, and silence its warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        cause = " ".join(str(error).split())[:100]
        raise InputError(f"{source.name}: not a sound .xlsx workbook ({cause}). Save it again, or as CSV.") from None


def _choose(sheets: dict[str, Sheet], source: InputFile, options: ReadOptions) -> str | None:
    """Return the sheet asked for, or else the one that looks most like the data."""
    if options.sheet is not None:
        for title in sheets:
            if title.casefold() == options.sheet.casefold():
                return title
        raise InputError(f"{source.name}: no sheet '{options.sheet}'. {suggest(options.sheet, sheets)}")
    tables = {}
    for title, sheet in sheets.items():
        filled = (row.cells for row in _tidy_rows(sheet, source) if any(row.cells))
        if sheet.values.sheet_state == "visible" and (rows := list(islice(filled, 2 * TITLE_ROWS))):
            tables[title] = rows[find_header(rows, options) :]

    def merit(title: str) -> tuple[bool, bool, int, int]:
        header, *body = tables[title]
        others = {column_key(name) for other, rows in tables.items() if other != title for name in rows[0]}
        # A guide to the fields lists another sheet's columns.
        is_guide = 2 * sum(column_key(next(filter(None, row))) in others for row in body) > len(body)
        roles = min(count_roles(header, options), 2)
        return bool(body) and sum(map(bool, header)) > 1, not is_guide, roles, 0 if roles else len(header) * len(body)

    chosen = max(tables, key=merit, default=None)
    if others := [repr(title) for title in tables if title != chosen]:
        options.note(source.name, f"taking the sheet '{chosen}', not {', '.join(others)}. --sheet chooses otherwise.")
    return chosen


def _given_rows(sheet: Sheet, source: InputFile) -> Iterator[tuple[str, list[str]]]:
    """Yield every row as it is shown. No other format can merge cells, so each of them has the merged value."""
    return ((row.origin, row.values()) for row in _rows(sheet, source))


def _tidy_rows(sheet: Sheet, source: InputFile, options: ReadOptions | None = None) -> Iterator[Row]:
    """Yield the rows with no blanks around their cells, and with line feeds for line breaks."""
    for row in _rows(sheet, source, options):
        yield row._replace(
            cells=[cell if isinstance(cell, BadCell) else LINE_BREAK.sub("\n", cell).strip() for cell in row.cells]
        )


def _rows(sheet: Sheet, source: InputFile, options: ReadOptions | None = None) -> Iterator[Row]:
    """Yield the rows up to the last with a value. With `options`, a format that cannot be shown gets a warning."""
    with _library(source):
        xml = sheet_xml(sheet.values)
        merges, last = _merges(xml), _last_row(xml)
    for one in (sheet.values, sheet.formulas):
        one.reset_dimensions()  # Some programs declare a wrong size, which would cut the table short.
    pairs = zip(sheet.values.iter_rows(), sheet.formulas.iter_rows(), strict=False)
    spans: dict[int, tuple[int, int, str]] = {}  # By its first column, a merged cell's last column, last row and text.
    width, unshown = 0, dict[str, str]()
    for number in range(1, last + 1):
        origin, texts = f"{source.name}, sheet '{sheet.values.title}', row {number}", {}
        with _library(source):
            for index, (cell, formula) in enumerate(zip(*next(pairs, ((), ())), strict=False)):
                if formula.value is not None:
                    text, is_shown = show_cell(cell)
                    texts[index] = _bad_cell(cell, formula, sheet.has_placeholders) or text
                    if not is_shown:
                        unshown.setdefault(cell.column_letter, cell.coordinate)
        if not any(map(str.strip, texts.values())):
            yield Row(origin, [])
            continue
        if sum(map(len, texts.values())) > source.limits.line_length:
            raise source.limits.exceeded("line_length", origin)
        width = max(width, max(texts) + 1)
        spans |= {first: (right, bottom, texts.get(first, "")) for first, right, bottom in merges.get(number, ())}
        spans = {first: span for first, span in spans.items() if number <= span[1] and span[2]}
        texts |= {first: text for first, (_, _, text) in spans.items()}
        across = tuple((first, right) for first, (right, _, _) in spans.items() if right > first)
        yield Row(origin, [texts.get(index, "") for index in range(width)], merged=across)
    if options and unshown:
        warnings.warn(
            f"{source.name}, sheet '{sheet.values.title}': the format of {', '.join(unshown.values())} cannot be shown "
            "here, so such cells are read as plain values. If that is wrong, save the sheet as CSV.",
            DataWarning,
            stacklevel=2,
        )


def _merges(xml: bytes) -> dict[int, list[tuple[int, int, int]]]:
    """Return, for each row, the first and last column index and the last row of the merged cells that start there."""
    merges: dict[int, list[tuple[int, int, int]]] = {}
    # In its streaming mode, openpyxl does not report them.
    for left, top, right, bottom in MERGE.findall(xml):
        first, last = (column_index_from_string(column.decode()) - 1 for column in (left, right))
        merges.setdefault(int(top), []).append((first, last, int(bottom)))
    return merges


def _last_row(xml: bytes) -> int:
    """Return the number of the last row with a value. Rows below it may have formats, and would be slow to pass."""
    row = last = 0
    for number, value in ROW_OR_VALUE.findall(xml):
        row, last = (row, row) if value else (int(number or row + 1), last)
    return min(last, LAST_ROW)  # openpyxl would count up to any number that a file claims.


def _bad_cell(cell: Any, formula: Any, has_placeholders: bool) -> BadCell | None:
    if cell.data_type == "e" and cell.value:
        return BadCell.of(cell.value, f"{cell.coordinate} shows the error {cell.value}. Mend or clear that cell.")
    # In a date's format, a placeholder of 0 is midnight.
    is_placeholder = has_placeholders and cell.value in (0, datetime.time(), datetime.timedelta())
    if formula.data_type == "f" and (is_placeholder or (cell.value is None and cell.data_type == "n")):
        mend = "Open the file in a spreadsheet program, and save it again."
        text = formula.value if isinstance(formula.value, str) else getattr(formula.value, "text", None) or "="
        return BadCell.of(text, f"the formula in {formula.coordinate} has no saved result. {mend}")
    return None

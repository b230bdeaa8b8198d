"""Read the rows of a workbook's sheets with openpyxl, and add what its streaming mode leaves out."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import openpyxl
from defusedxml import ElementTree
from openpyxl.cell.text import Text
from openpyxl.utils import column_index_from_string

from keras_dcnlg.compat import set_shared_strings, sheet_part, sheet_xml
from keras_dcnlg.data.excel.package import LAST_ROW
from keras_dcnlg.data.excel.showing import show_cell
from keras_dcnlg.data.origins import BadRowError, GivenSheet, GivenTable, Origin
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.tables.cells import BadCell
from keras_dcnlg.data.tables.headers import Row
from keras_dcnlg.errors import InputError

MERGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
ROW_OR_VALUE = re.compile(rb'<(?:\w+:)?(?:row\b(?:[^<>]*? r="(\d+)")?|([vf]|is)\b)')
RECALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')
LINE_BREAK = re.compile(r"\r\n?")
STRICT = b"http://purl.oclc.org/ooxml/spreadsheetml/main"


@dataclass
class Sheet:
    """One sheet, which openpyxl has opened once for its values and once for its formulas."""

    source: InputFile
    workbook: bytes
    values: Any
    formulas: Any
    has_placeholders: bool  # Whether the program that saved it asks for the formulas to be worked out on opening.
    unshown: dict[str, str] = field(default_factory=dict)  # By column, the first cell whose format cannot be shown.

    @property
    def name(self) -> str:
        return f"{self.source.name}, sheet '{self.values.title}'"

    def given(self) -> GivenTable:
        """Return the sheet to write back. No other format can merge cells, so each has the merged value."""
        source = GivenSheet(self.workbook, sheet_part(self.values))
        return GivenTable(lambda: ((row.origin, row.values()) for row in self._shown_rows()), source)

    def rows(self) -> Iterator[Row]:
        """Yield the rows with no blanks around their cells, and with line feeds for line breaks."""
        for row in self._shown_rows():
            cells = [cell if isinstance(cell, BadCell) else LINE_BREAK.sub("\n", cell).strip() for cell in row.cells]
            yield row._replace(cells=cells)

    def _shown_rows(self) -> Iterator[Row]:
        """Yield the rows up to the last with a value. A cell that is merged downwards is in each of its rows."""
        with _library(self.source):
            xml = sheet_xml(self.values)
            merges, last = _merges(xml), _last_row(xml)
        for view in (self.values, self.formulas):
            view.reset_dimensions()  # Some programs declare a wrong size, which would cut the table short.
        pairs = zip(self.values.iter_rows(), self.formulas.iter_rows(), strict=False)
        spans: dict[int, tuple[int, int, str]] = {}  # By first column, a merged cell's last column, last row and text.
        width = 0
        for number in range(1, last + 1):
            origin = Origin(self.name, "row", number)
            with _library(self.source):
                texts = {
                    index: self._text(cell, formula, origin)
                    for index, (cell, formula) in enumerate(zip(*next(pairs, ((), ())), strict=False))
                    if formula.value is not None
                }
            if not any(map(str.strip, texts.values())):
                yield Row(origin, [])
                continue
            if sum(map(len, texts.values())) > self.source.limits.line_length:
                raise self.source.limits.exceeded("line_length", origin)
            width = max(width, max(texts) + 1)
            spans |= {first: (right, bottom, texts.get(first, "")) for first, right, bottom in merges.get(number, ())}
            spans = {first: span for first, span in spans.items() if number <= span[1] and span[2]}
            texts |= {first: text for first, (_, _, text) in spans.items()}
            across = tuple((first, right) for first, (right, _, _) in spans.items() if right > first)
            yield Row(origin, [texts.get(index, "") for index in range(width)], merged=across)

    def _text(self, cell: Any, formula: Any, origin: Origin) -> str:
        """Return a cell as it is shown, or a `BadCell` for an error or a formula with no result."""
        if cell.data_type == "e" and cell.value:
            problem = f"{cell.coordinate} shows the error {cell.value}. Mend or clear that cell."
            return BadCell.of(cell.value, BadRowError(origin, problem))
        # In a date's format, a placeholder of 0 is midnight.
        is_placeholder = self.has_placeholders and cell.value in (0, datetime.time(), datetime.timedelta())
        if formula.data_type == "f" and (is_placeholder or (cell.value is None and cell.data_type == "n")):
            mend = "Open the file in a spreadsheet program, and save it again."
            error = BadRowError(origin, f"the formula in {formula.coordinate} has no saved result. {mend}")
            text = formula.value if isinstance(formula.value, str) else getattr(formula.value, "text", None) or "="
            return BadCell.of(text, error)
        text, is_shown = show_cell(cell)
        if not is_shown:
            self.unshown.setdefault(cell.column_letter, cell.coordinate)
        return text


def open_sheets(source: InputFile) -> dict[str, Sheet]:
    """Return a workbook's sheets by their titles."""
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
        has_placeholders = bool(RECALCULATED.search(settings))
        return {
            sheet.title: Sheet(source, packed, sheet, formulas[sheet.title], has_placeholders)
            for sheet in values.worksheets
        }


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
        raise InputError(f"{source.name}: not a readable workbook ({cause}). Save it again as .xlsx or CSV.") from None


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

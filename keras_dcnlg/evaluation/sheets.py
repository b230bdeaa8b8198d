"""Rating sheets as CSV or Excel files."""

import csv
import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation

from keras_dcnlg.data.readers.textfile import read_text
from keras_dcnlg.errors import InputError

CRITERIA = ("naturalness", "informativeness")
HEADER = ("item", "data", "text", *CRITERIA)
SUFFIXES = (".xlsx", ".csv")
LOWEST, HIGHEST = 1, 5

_FORMULA_SIGNS = ("=", "+", "-", "@")
_PROMPTS = {
    "D": "Could a fluent writer have written this text? 1 is surely not, 5 is surely.",
    "E": "Does the text say all of the data, and nothing else? 1 is not at all, 5 is fully.",
}


def write_rows(path: Path, rows: Sequence[tuple[str, str, str]]) -> None:
    """Write (item, data, text) rows under the header, with the ratings left blank."""
    cleaned = [[ILLEGAL_CHARACTERS_RE.sub(" ", cell).strip() for cell in row] for row in rows]
    (_write_workbook if path.suffix.lower() == ".xlsx" else _write_csv)(path, cleaned)


def _write_csv(path: Path, rows: list[list[str]]) -> None:
    # Excel needs the byte order mark to read UTF-8, and the apostrophe to take a formula sign for text.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        for row in rows:
            writer.writerow([*(f"'{cell}" if cell.startswith(_FORMULA_SIGNS) else cell for cell in row), "", ""])


def _write_workbook(path: Path, rows: list[list[str]]) -> None:
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title, sheet.freeze_panes = "ratings", "A2"
    for row in (HEADER, *rows):
        sheet.append(row)
    for cell in (cell for row in sheet.iter_rows(max_col=3) for cell in row):
        cell.data_type = "s"
        cell.quotePrefix = cell.value.startswith(_FORMULA_SIGNS)  # Still text after a rater has edited the cell.
        cell.alignment = Alignment(wrap_text=True, vertical="top")
    for cell, width in zip(sheet[1], (12, 60, 60, 16, 16), strict=True):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    for column, prompt in _PROMPTS.items():
        rule = DataValidation("whole", LOWEST, HIGHEST, showErrorMessage=True, showInputMessage=True, prompt=prompt)
        rule.add(f"{column}2:{column}{len(rows) + 1}")
        sheet.add_data_validation(rule)
    workbook.save(path)


def read_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Return the item and the ratings of each row below the header, with the row's number as a spreadsheet shows it."""
    columns = ("item", *CRITERIA)
    for table in _workbook_tables(path) if path.suffix.lower() == ".xlsx" else _csv_tables(path):
        for header_number, header in enumerate(table, 1):
            names = [cell.strip().lower() for cell in header]
            if set(columns) <= set(names):
                return [
                    (number, {name: "".join(row[names.index(name) :][:1]).strip() for name in columns})
                    for number, row in enumerate(table[header_number:], header_number + 1)
                ]
    raise InputError(f"{path}: no header row with {', '.join(columns)}. Keep the header that the sheet came with.")


def _csv_tables(path: Path) -> list[list[list[str]]]:
    """Return the file as each delimiter splits it; only the right one shows the header."""
    text = read_text(path)
    if text.startswith("sep="):
        text = text.partition("\n")[2]
    tables = []
    for delimiter in ",;\t":
        try:
            tables.append(list(csv.reader(io.StringIO(text), delimiter=delimiter)))
        except csv.Error:
            continue
    return tables


def _workbook_tables(path: Path) -> list[list[list[str]]]:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions that do not matter here.
            workbook = openpyxl.load_workbook(path, data_only=True)
    except Exception as error:  # A damaged workbook fails in the zip, XML or cell layer, each in its own way.
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again as .xlsx or CSV.") from None
    return [
        [["" if cell is None else str(cell) for cell in row] for row in sheet.values] for sheet in workbook.worksheets
    ]

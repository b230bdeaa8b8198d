"""Rating sheets as CSV or Excel files."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.worksheet.datavalidation import DataValidation

from keras_dcnlg.data.readers.delimited import delimited_rows
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.writing import delimited_bytes, new_workbook, workbook_bytes
from keras_dcnlg.errors import InputError

CRITERIA = ("naturalness", "informativeness")
HEADER = ("item", "data", "text", *CRITERIA)
SUFFIXES = (".xlsx", ".csv")
LOWEST, HIGHEST = 1, 5

_PROMPTS = {
    "D": "Could a fluent writer have written this text? 1 is surely not, 5 is surely.",
    "E": "Does the text say all of the data, and nothing else? 1 is not at all, 5 is fully.",
}


def write_rows(path: Path, rows: Sequence[tuple[str, str, str]]) -> None:
    """Write (item, data, text) rows under the header, with the ratings left blank."""
    cleaned = [[ILLEGAL_CHARACTERS_RE.sub(" ", cell).strip() for cell in row] for row in rows]
    is_workbook = path.suffix.lower() == ".xlsx"
    path.write_bytes(
        _workbook(cleaned) if is_workbook else delimited_bytes([HEADER, *([*row, "", ""] for row in cleaned)])
    )


def _workbook(rows: list[list[str]]) -> bytes:
    workbook = new_workbook([HEADER, *rows])
    sheet = workbook.active
    sheet.title = "ratings"
    for column, prompt in _PROMPTS.items():
        rule = DataValidation("whole", LOWEST, HIGHEST, showErrorMessage=True, showInputMessage=True, prompt=prompt)
        rule.add(f"{column}2:{column}{len(rows) + 1}")
        sheet.add_data_validation(rule)
    return workbook_bytes(workbook)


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
    rows = []
    for row in delimited_rows(InputFile(path)):
        if isinstance(row, InputError):
            raise row
        rows.append(row.cells)
    return [rows]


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

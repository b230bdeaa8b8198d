"""Rating sheets as CSV or Excel files."""

from collections.abc import Sequence
from pathlib import Path

from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.worksheet.datavalidation import DataValidation

from keras_dcnlg.data.writing import delimited_bytes, new_workbook, workbook_bytes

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

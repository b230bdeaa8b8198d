"""The rows of a sheet that we wrote and a person has filled in."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from keras_dcnlg.data.readers.delimited import delimited_rows
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.errors import InputError


def named_rows(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[tuple[int, dict[str, str]]]:
    """Return these cells of each row below the header, with the row's number as a spreadsheet shows it."""
    for table in _workbook_tables(path) if path.suffix.lower() == ".xlsx" else _csv_tables(path):
        for header_number, header in enumerate(table, 1):
            names = [cell.strip().lower() for cell in header]
            if set(columns) <= set(names):
                rows = (dict(zip(names, row, strict=False)) for row in table[header_number:])
                return [
                    (number, {name: cells.get(name, "").strip() for name in (*columns, *optional)})
                    for number, cells in enumerate(rows, header_number + 1)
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
    import openpyxl  # Slow to import.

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

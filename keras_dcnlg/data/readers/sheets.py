"""Read back a sheet that we wrote and a person has filled in, such as a rating sheet or a list of patterns."""

from collections.abc import Sequence
from pathlib import Path

from keras_dcnlg.data.readers.delimited import delimited_rows
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.errors import InputError


def named_rows(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[tuple[int, dict[str, str]]]:
    """Return these cells of each row below the header, with the row's number as a spreadsheet shows it."""
    if path.suffix.lower() == ".xlsx":
        from keras_dcnlg.data.excel.reading import open_sheets  # Slow to import.

        tables = [sheet.rows() for sheet in open_sheets(InputFile(path)).values()]
    else:
        tables = [delimited_rows(InputFile(path))]
    for table in tables:
        header, rows = list[str](), []
        for number, row in enumerate(table, 1):
            if row.error:
                raise row.error
            if header:
                cells = dict(zip(header, row.cells, strict=False))
                rows.append((number, {name: cells.get(name, "") for name in (*columns, *optional)}))
            elif set(columns) <= set(names := [cell.lower() for cell in row.cells]):
                header = names
        if header:
            return rows
    raise InputError(f"{path}: no header row with {', '.join(columns)}. Keep the header that the sheet came with.")

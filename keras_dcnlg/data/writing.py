"""Write rows of text as CSV, TSV, a workbook or JSON Lines, in such a way that no cell becomes a formula."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from keras_dcnlg.data.excel.package import LAST_COLUMN, LAST_ROW, TEXT_WIDTH, escaped
from keras_dcnlg.data.origins import Dialect
from keras_dcnlg.data.tables.cells import Number, guarded
from keras_dcnlg.errors import InputError
from keras_dcnlg.storage import write_whole

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")
FOR_EXCEL = Dialect()
NARROWEST_COLUMN = 8  # In characters.


def check_destination(path: Path, overwrite: bool, suffixes: Sequence[str] = SUFFIXES) -> None:
    """Raise `InputError` unless a table may be written to `path`."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot be written as a table. End the name in one of {', '.join(suffixes)}.")
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: exists already. Choose another name, or pass --overwrite to replace it.")


def write_table(path: Path, rows: Sequence[Sequence[str]], dialect: Dialect = FOR_EXCEL) -> None:
    """Write a header and its rows, whole or not at all. The path's suffix tells the format."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        write_whole(path, workbook_bytes(new_workbook(rows)))
    elif suffix == ".jsonl":
        write_records(path, (as_record(rows[0], row) for row in rows[1:]))
    else:
        write_whole(path, delimited_bytes(rows, dialect._replace(separator="\t") if suffix == ".tsv" else dialect))


def write_records(path: Path, records: Iterable[Any]) -> None:
    write_whole(path, "".join(f"{as_json(record)}\n" for record in records).encode(errors="backslashreplace"))


def as_json(value: Any) -> str:
    """Return a value as JSON on one line, with each `Number` as it was typed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_json(str(key))}: {as_json(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_json, value))}]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def delimited_bytes(rows: Iterable[Sequence[str]], dialect: Dialect = FOR_EXCEL) -> bytes:
    """Return rows as CSV. If the dialect's encoding lacks one of their characters, it is UTF-8 as Excel reads it."""
    lines = []
    for row in rows:
        # `csv` quotes a cell with a CR or an LF only if its own line end has both, so ours is put on afterwards.
        csv.writer(line := io.StringIO(), delimiter=dialect.separator).writerow(map(guarded, row))
        lines.append(line.getvalue().removesuffix("\r\n") + dialect.line_end)
    text = dialect.preamble + "".join(lines)
    try:
        return text.encode(dialect.encoding)
    except UnicodeEncodeError as error:
        if dialect.encoding != "ascii":
            print(f"{dialect.encoding} lacks {text[error.start]!r}, so the table is in UTF-8.", file=sys.stderr)
        return text.removeprefix("\ufeff").encode(FOR_EXCEL.encoding, "backslashreplace")


def new_workbook(rows: Sequence[Sequence[str]]) -> Any:
    """Return an openpyxl workbook whose cells are all text, under a header that stays in view."""
    import openpyxl  # Slow to import.
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    if len(rows) > LAST_ROW or max(map(len, rows)) > LAST_COLUMN:
        raise InputError(f"a workbook cannot hold over {LAST_ROW:,} rows or {LAST_COLUMN:,} columns. Write CSV.")
    workbook, widths = openpyxl.Workbook(), dict[int, int]()
    sheet = workbook.active
    sheet.freeze_panes = "A2"
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell = sheet.cell(number, column)
            if text:  # With a quote prefix, it stays text even once a person has edited it.
                cell.value = escaped(text, f"cell {cell.coordinate}")
                cell.data_type, cell.quotePrefix = "s", text.startswith(("=", "+", "-", "@"))
            cell.alignment, cell.font = Alignment(wrap_text=True, vertical="top"), Font(bold=number == 1)
            widths[column] = max(widths.get(column, NARROWEST_COLUMN), min(len(text) + 2, TEXT_WIDTH))
    for column, width in widths.items():
        sheet.column_dimensions[get_column_letter(column)].width = width
    return workbook


def workbook_bytes(workbook: Any) -> bytes:
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def as_record(header: Sequence[str], row: Sequence[str]) -> dict[str, Any]:
    """Return a row by its columns' names. Columns of one name give a list. An empty cell with no name is dropped."""
    cells: dict[str, list[str]] = {}
    for name, cell in zip_longest(header, row, fillvalue=""):
        if name or cell:
            cells.setdefault(name, []).append(cell)
    return {name: values[0] if len(values) == 1 else values for name, values in cells.items()}

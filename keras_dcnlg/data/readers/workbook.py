"""Excel's `.xlsx`: choose the sheet that holds the data, and read it as a table."""

import warnings
from collections.abc import Iterator
from itertools import islice

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.readers.formats import register_format
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.tables.headers import TITLE_ROWS, count_roles, find_header
from keras_dcnlg.data.tables.rows import read_table
from keras_dcnlg.errors import DataWarning, InputError, suggest
from keras_dcnlg.values.keys import column_key


@register_format("xlsx", ".xlsx", ".xlsm")
def read_xlsx(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    from keras_dcnlg.data.excel.reading import open_sheets  # Slow to import.

    sheets = open_sheets(source)
    if options.sheet is None:
        starts = {
            title: list(islice((row.cells for row in sheet.rows() if any(row.cells)), 2 * TITLE_ROWS))
            for title, sheet in sheets.items()
            if sheet.values.sheet_state == "visible"
        }
        title = _likeliest(starts, options, source.name)
    elif not (title := {title.casefold(): title for title in sheets}.get(options.sheet.casefold())):
        raise InputError(f"{source.name}: no sheet '{options.sheet}'. {suggest(options.sheet, sheets)}")
    if title is None:
        return
    sheet = sheets[title]
    yield from read_table(sheet.rows(), sheet.given(), options, sheet.name)
    if sheet.unshown:
        warnings.warn(
            f"{sheet.name}: the format of {', '.join(sheet.unshown.values())} cannot be shown here, so such cells are "
            "read as plain values. If that is wrong, save the sheet as CSV.",
            DataWarning,
            stacklevel=2,
        )


def _likeliest(starts: dict[str, list[list[str]]], options: ReadOptions, place: str) -> str | None:
    """Return the title of the sheet whose first rows look most like the data, unless all are empty."""
    tables = {title: rows[find_header(rows, options) :] for title, rows in starts.items() if rows}

    def merit(title: str) -> tuple[bool, bool, int, int]:
        header, *body = tables[title]
        others = {column_key(name) for other, rows in tables.items() if other != title for name in rows[0]}
        # A guide to the fields lists another sheet's columns.
        is_guide = 2 * sum(column_key(next(filter(None, row))) in others for row in body) > len(body)
        roles = min(count_roles(header, options), 2)
        return bool(body) and sum(map(bool, header)) > 1, not is_guide, roles, 0 if roles else len(header) * len(body)

    chosen = max(tables, key=merit, default=None)
    if others := [repr(title) for title in tables if title != chosen]:
        options.note(place, f"taking the sheet '{chosen}', not {', '.join(others)}. --sheet chooses otherwise.")
    return chosen

"""Patterns as a sheet for someone who writes no code, and reading a wording from a sheet or from TOML."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from keras_dcnlg.config.wording import Wording, WordingError, WrittenPattern, located_in
from keras_dcnlg.data.readers.sheets import named_rows
from keras_dcnlg.data.readers.textfile import read_text
from keras_dcnlg.data.writing import new_workbook, workbook_bytes, write_table
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.patterns.listing import Listed, needs_says
from keras_dcnlg.storage.files import write_whole

SUFFIXES = (".xlsx", ".csv")
HEADER = ("status", "text", "meaning", "share", "example", "doubt", "when", "says", "place", "as printed")
NOTHING = "-"  # In the column `says`, for a pattern that says only its slots.
_STATUSES = {
    "learnt": ("learnt", "learned", ""),
    "approved": ("approved", "approve", "yes", "y", "x", "ok"),
    "rejected": ("rejected", "reject", "no", "n"),
}


def write_sheet(path: Path, listed: Sequence[Listed]) -> None:
    """Write one row for each pattern. In a workbook, `status` is chosen from a list."""
    rows = [HEADER, *map(_row, listed)]
    if path.suffix.lower() != ".xlsx":
        return write_table(path, rows)
    from openpyxl.worksheet.datavalidation import DataValidation  # Slow to import.

    workbook = new_workbook(rows)
    workbook.active.title = "patterns"
    workbook.active.add_data_validation(
        DataValidation("list", f'"{",".join(_STATUSES)}"', sqref=f"A2:A{len(rows) + 100}")
    )
    write_whole(path, workbook_bytes(workbook))


def read_wording(path: str | Path) -> Wording:
    """Return the rules of a wording file, or of a sheet of patterns."""
    if Path(path).suffix.lower() not in SUFFIXES:
        return Wording.from_toml(read_text(path), str(path))
    rows = [(f"{path}, row {number}", cells) for number, cells in _rows(Path(path)) if any(cells.values())]
    return Wording(patterns=tuple(_pattern(*row) for row in rows))


def naming_lines_of(path: str | Path) -> AbstractContextManager[None]:
    """Return a context in which an error about the wording names this file, and if it can the line or the row."""
    is_sheet = Path(path).suffix.lower() in SUFFIXES
    return _naming_rows_of(Path(path)) if is_sheet else located_in(str(path), read_text(path))


@contextmanager
def _naming_rows_of(path: Path) -> Iterator[None]:
    with located_in(str(path), ""):
        try:
            yield
        except WordingError as error:
            rows = (
                f", row {n}"
                for n, cells in _rows(path)
                if any(error.quoted in cells[k] for k in ("text", "when", "says"))
            )
            raise InputError(f"{path}{next(rows, '')}: '{error.quoted}' {error.cause}") from None


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    return named_rows(path, HEADER[:2], HEADER[6:])


def _row(listed: Listed) -> list[str]:
    pattern = listed.pattern
    says = "\n".join(pattern.says or [NOTHING]) if needs_says(pattern) else ""
    return [
        *listed.cells().values(),
        "\n".join(pattern.when),
        says,
        str(pattern.place or ""),
        pattern.replaces or pattern.text,
    ]


def _pattern(place: str, cells: dict[str, str]) -> WrittenPattern:
    status = next((name for name, words in _STATUSES.items() if cells["status"].lower() in words), None)
    if status is None:
        raise InputError(f"{place}: the status is '{cells['status']}'. {suggest(cells['status'].lower(), _STATUSES)}")
    if not cells["text"]:
        raise InputError(f"{place}: the text is empty. Put it back, and set the status to rejected.")
    when, says = ([line.strip() for line in cells[name].splitlines() if line.strip()] for name in ("when", "says"))
    keys = {
        "text": cells["text"],
        "when": when,
        "status": status,
        "says": [one for one in says if one != NOTHING] if says else None,
    }
    if printed := cells["as printed"]:
        keys |= {"text": printed} if status == "rejected" else {"replaces": printed} if printed != cells["text"] else {}
    where = cells["place"].replace(",", ".").lower()
    return WrittenPattern.checked(
        keys | {"place": float(where) if where.replace(".", "", 1).isdecimal() else where or None}, place
    )

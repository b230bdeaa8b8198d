"""The list of patterns that a person reads and approves, as TOML or as a sheet, and reading either back."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

import regex
import tomli_w

from keras_dcnlg.config.wording import Wording, WordingError, WrittenPattern, located_in
from keras_dcnlg.data.readers.input_file import read_text
from keras_dcnlg.data.readers.sheets import named_rows
from keras_dcnlg.data.writing import new_workbook, workbook_bytes, write_table
from keras_dcnlg.display import Listing
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.storage import write_whole
from keras_dcnlg.values.expressions import SLOT

PROPOSED = "The pretrained root proposed it, and no training text has its relation."
_IN_WORDS = {"<=": "is at most", ">=": "is at least", "!=": "is not", "<": "is below", ">": "is above", "=": "is"}
_SIGN = regex.compile(r"""\{[^{}]*\}(*SKIP)(*F)|"[^"]*"(*SKIP)(*F)|[<>!]=|[<>=]""")
SUFFIXES = (".xlsx", ".csv")
HEADER = ("status", "text", "meaning", "share", "example", "doubt", "when", "says", "place", "as printed")
NOTHING = "-"  # In the column `says`, for a pattern that says only its slots.
_STATUSES = {
    "learnt": ("learnt", "learned", ""),
    "approved": ("approved", "approve", "yes", "y", "x", "ok"),
    "rejected": ("rejected", "reject", "no", "n"),
}


class Listed(NamedTuple):
    """One pattern, with what a reader needs to judge it.

    Attributes:
        pattern: Its `text`, `when` and `status`, as a wording file has them.
        meaning: Its conditions in plain words.
        share: Of the rows, those whose texts use it.
        example: A sentence that it wrote.
        doubt: Why it may be false or clumsy, if there is a reason.
    """

    pattern: WrittenPattern
    meaning: str
    share: float
    example: str
    doubt: str

    def cells(self) -> dict[str, str]:
        """Return the cells of its row in a table."""
        notes = {"meaning": self.meaning, "share": f"{self.share:.1%}", "example": self.example, "doubt": self.doubt}
        return {"status": self.pattern.status, "text": self.pattern.text} | notes


class PatternList(Listing):
    """`Listed` patterns. Those in use come first: the doubtful ones, and then the most used."""

    def approved(self) -> Wording:
        """Return rules that approve every one of them that is not rejected."""
        patterns = (one.pattern for one in self if one.pattern.status != "rejected")
        return Wording(patterns=tuple(one.model_copy(update={"status": "approved"}) for one in patterns))

    def as_toml(self) -> str:
        """Return them as the end of a wording file."""
        return "".join(f"\n[[patterns]]\n{tomli_w.dumps(_keys(one))}" for one in self)


def list_patterns(
    entries: Sequence[Entry],
    texts: Sequence[Iterable[tuple[WrittenPattern, str]]],
    only_used: bool,
    proposed: Collection[WrittenPattern] = (),
) -> PatternList:
    """Return the patterns in force, given each of some rows' patterns with the sentence that it wrote."""
    uses, examples = Counter[WrittenPattern](), dict[WrittenPattern, str]()
    for sentences in map(dict, texts):
        uses.update(sentences.keys())
        examples = sentences | examples
    listed = [
        Listed(
            one.written,
            in_plain_words(one.written),
            uses[one.written] / max(len(texts), 1),
            examples.get(one.written, ""),
            PROPOSED if one.written in proposed else _doubt(one),
        )
        for one in entries
        if uses[one.written] or not only_used
    ]
    return PatternList(sorted(listed, key=lambda one: (not one.share, not one.doubt, -one.share)))


def in_plain_words(pattern: WrittenPattern) -> str:
    tests = (SLOT.sub(r"\1", _SIGN.sub(lambda sign: _IN_WORDS[sign[0]], test)) for test in pattern.when)
    return f"when {' and '.join(tests)}" if pattern.when else "whenever its cells are filled"


def _doubt(entry: Entry) -> str:
    if entry.written.status != "learnt" or not entry.patterns:
        return ""
    pattern = entry.patterns[0]
    doubts = [
        f'"{word}" takes turns with "{rival}", and no column tells which is true.' for word, rival in pattern.rivals
    ]
    doubts += ["Few training rows bear it out."] * pattern.is_thin
    doubts += ["It is a plain sentence, as the training texts have no sound one."] * (pattern.origin == "plain")
    return " ".join(doubts)


def _keys(listed: Listed) -> dict[str, object]:
    pattern = listed.pattern
    keys = pattern.model_dump(exclude_none=True, exclude=set() if needs_says(pattern) else {"says"})
    notes = {
        "meaning": listed.meaning,
        "share": round(listed.share, 3),
        "example": listed.example,
        "doubt": listed.doubt,
    }
    return keys | {name: note for name, note in notes.items() if note != ""}


def needs_says(pattern: WrittenPattern) -> bool:
    """Return whether a pattern could be read as saying other facts than it does."""
    return bool(pattern.says) or (pattern.says is not None and bool(pattern.when))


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

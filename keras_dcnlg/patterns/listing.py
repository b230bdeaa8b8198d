"""The list of patterns that a person reads and approves, as TOML or as a sheet, and reading either back."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import regex
import tomli_w

from keras_dcnlg.config.wording import NOTES, Wording, WordingError, WrittenPattern, located_in
from keras_dcnlg.data.readers.input_file import read_text
from keras_dcnlg.data.readers.sheets import named_rows
from keras_dcnlg.data.writing import new_workbook, workbook_bytes, write_table
from keras_dcnlg.display import Listing
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.storage import write_whole
from keras_dcnlg.values.expressions import SLOT

PROPOSED = "The pretrained root proposed it, and no training text has its relation."
# The signs of a test, outside its slots and quoted values, and the words for them.
_IN_WORDS = {"<=": "is at most", ">=": "is at least", "!=": "is not", "<": "is below", ">": "is above", "=": "is"}
_SIGN = regex.compile(r"""\{[^{}]*\}(*SKIP)(*F)|"[^"]*"(*SKIP)(*F)|[<>!]=|[<>=]""")
SUFFIXES = (".xlsx", ".csv")
REQUIRED, OPTIONAL = ("status", "text"), ("when", "says", "place", "as printed")  # The columns that are read back.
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
        patterns = (listed.pattern for listed in self if listed.pattern.status != "rejected")
        return Wording(patterns=tuple(pattern.model_copy(update={"status": "approved"}) for pattern in patterns))

    def as_toml(self) -> str:
        """Return them as the end of a wording file."""
        return "".join(f"\n[[patterns]]\n{tomli_w.dumps(_toml_table(listed))}" for listed in self)


def list_patterns(
    entries: Sequence[Entry],
    texts: Sequence[Iterable[tuple[WrittenPattern, str]]],
    only_used: bool,
    proposed: Collection[WrittenPattern] = (),
) -> PatternList:
    """Return the patterns in force, or `only_used` ones. `texts` has each row's patterns, with what each wrote."""
    uses, examples = Counter[WrittenPattern](), dict[WrittenPattern, str]()
    for sentences in map(dict, texts):
        uses.update(sentences.keys())
        examples = sentences | examples
    listed = [
        Listed(
            entry.written,
            _conditions_in_words(entry.written),
            uses[entry.written] / max(len(texts), 1),
            examples.get(entry.written, ""),
            PROPOSED if entry.written in proposed else _doubt(entry),
        )
        for entry in entries
        if uses[entry.written] or not only_used
    ]
    return PatternList(sorted(listed, key=lambda item: (not item.share, not item.doubt, -item.share)))


def write_sheet(path: Path, listed: Sequence[Listed]) -> None:
    """Write one row for each pattern. In a workbook, `status` is chosen from a list."""
    rows = [(*REQUIRED, *NOTES, *OPTIONAL), *map(_sheet_row, listed)]
    if path.suffix.lower() != ".xlsx":
        return write_table(path, rows)
    from openpyxl.worksheet.datavalidation import DataValidation  # Slow to import.

    workbook, statuses = new_workbook(rows), f'"{",".join(_STATUSES)}"'
    workbook.active.title = "patterns"
    workbook.active.add_data_validation(DataValidation("list", statuses, sqref=f"A2:A{len(rows) + 100}"))
    write_whole(path, workbook_bytes(workbook))


def read_wording(path: str | Path) -> Wording:
    """Return the rules of a wording file, or of a sheet of patterns."""
    if Path(path).suffix.lower() not in SUFFIXES:
        return Wording.from_toml(read_text(path), str(path))
    return Wording(patterns=tuple(_pattern_of_row(*row) for row in _sheet_rows(path)))


@contextmanager
def naming_lines_of(path: str | Path) -> Iterator[None]:
    """Make an error about the wording name this file, and if it can the line or the row."""
    is_sheet = Path(path).suffix.lower() in SUFFIXES
    with located_in(str(path), "" if is_sheet else read_text(path)):
        try:
            yield
        except WordingError as error:
            for place, cells in _sheet_rows(path) if is_sheet else ():
                if any(error.quoted in cells[column] for column in ("text", "when", "says")):
                    raise InputError(f"{place}: '{error.quoted}' {error.cause}") from None
            raise


def _conditions_in_words(pattern: WrittenPattern) -> str:
    tests = (SLOT.sub(r"\1", _SIGN.sub(lambda sign: _IN_WORDS[sign[0]], test)) for test in pattern.when)
    return f"when {' and '.join(tests)}" if pattern.when else "whenever its cells are filled"


def _doubt(entry: Entry) -> str:
    if entry.written.status != "learnt" or not entry.patterns:
        return ""
    pattern = entry.pattern
    doubts = [
        f'"{word}" takes turns with "{rival}", and no column tells which is true.' for word, rival in pattern.rivals
    ]
    doubts += ["Few training rows bear it out."] * pattern.is_thin
    doubts += ["It is a plain sentence, as the training texts have no sound one."] * (pattern.origin == "plain")
    return " ".join(doubts)


def _needs_says(pattern: WrittenPattern) -> bool:
    """Return whether a pattern without its `says` could be read as saying other facts than it does."""
    return bool(pattern.says) or (pattern.says is not None and bool(pattern.when))


def _toml_table(listed: Listed) -> dict[str, object]:
    keys = listed.pattern.model_dump(exclude_none=True, exclude=set() if _needs_says(listed.pattern) else {"says"})
    notes = listed._replace(share=round(listed.share, 3))._asdict()
    return keys | {name: notes[name] for name in NOTES if notes[name] != ""}


def _sheet_row(listed: Listed) -> list[str]:
    pattern = listed.pattern
    when, says = "\n".join(pattern.when), "\n".join(pattern.says or [NOTHING]) if _needs_says(pattern) else ""
    return [*listed.cells().values(), when, says, str(pattern.place or ""), pattern.replaces or pattern.text]


def _sheet_rows(path: str | Path) -> list[tuple[str, dict[str, str]]]:
    """Return the cells of each row that has any, after the words that name the row."""
    rows = named_rows(Path(path), REQUIRED, OPTIONAL)
    return [(f"{path}, row {number}", cells) for number, cells in rows if any(cells.values())]


def _pattern_of_row(place: str, cells: dict[str, str]) -> WrittenPattern:
    status = next((name for name, words in _STATUSES.items() if cells["status"].lower() in words), None)
    if status is None:
        raise InputError(f"{place}: the status is '{cells['status']}'. {suggest(cells['status'].lower(), _STATUSES)}")
    if not cells["text"]:
        raise InputError(f"{place}: the text is empty. Put it back, and set the status to rejected.")
    when, says = ([line.strip() for line in cells[name].splitlines() if line.strip()] for name in ("when", "says"))
    text, printed, where = cells["text"], cells["as printed"] or cells["text"], cells["place"].replace(",", ".").lower()
    keys = {
        "text": printed if status == "rejected" else text,
        "when": when,
        "status": status,
        "says": [name for name in says if name != NOTHING] if says else None,
        "place": float(where) if where.replace(".", "", 1).isdecimal() else where or None,
        "replaces": None if status == "rejected" or printed == text else printed,
    }
    return WrittenPattern.checked(keys, place)

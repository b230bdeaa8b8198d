"""Where each row came from: its place in a file, the error of a bad one, and the rows as they were given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from keras_dcnlg.errors import InputError


class Origin(str):
    """Where a row stands, as in `boats.csv, line 3`. An example keeps its text, and finds its row by it."""

    def __new__(cls, source: str, unit: str, number: int | str) -> Self:
        return super().__new__(cls, f"{source}, {unit} {number}")


class BadRowError(InputError):
    """What is wrong at one origin. `--skip-bad` goes past it, and `--out` writes the problem beside the row.

    Args:
        origin: Where the row stands.
        problem: The cause and the mend.
        detail: What the message adds to the origin, such as `column 14`.
    """

    def __init__(self, origin: str, problem: str, detail: str = "") -> None:
        super().__init__(str(origin), problem, detail)  # Plain text, so that it can be pickled.
        self.origin, self.problem, self.detail = self.args

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.origin, self.detail]))
        return f"{place}: {self.problem}" if place else self.problem


Record = tuple[Origin, Any]  # A JSON value, a dict or a DataFrame's row.
Records = Callable[[], Iterable[Record]]  # Called once for each pass, so that a file need not stay in memory.


class Dialect(NamedTuple):
    """How a file of separated cells is spelt. The defaults suit Excel, which needs a byte order mark to read UTF-8."""

    separator: str = ","
    encoding: str = "utf-8-sig"
    line_end: str = "\r\n"
    preamble: str = ""  # What stands before the first row: Excel's `sep=` line, or a byte order mark.


class GivenSheet(NamedTuple):
    """A workbook's bytes, and the name of one sheet's XML inside it."""

    workbook: bytes
    part: str


@dataclass
class GivenTable:
    """A CSV file or a sheet, as it was given.

    Attributes:
        rows: Yields the origin and the cells of every row, be it a title, a header, a blank or a bad one.
        source: What is needed to write a file of the same format as this one was written.
        headers: By the origin of each header row, the names of the columns below it; `None` for the row's own cells.
    """

    rows: Callable[[], Iterable[tuple[Origin, list[str]]]]
    source: Dialect | GivenSheet
    headers: dict[Origin, list[str] | None] = field(default_factory=dict)


@dataclass
class Trace:
    """What one `read` keeps, so that its data can be written back with a text beside each row.

    Attributes:
        originals: Each table, or each file's records, as given.
        merged: For a row that joined an earlier one's example, as rows with one MR do, that row's origin.
        skipped: The errors of the rows that `skip_bad` went past.
    """

    originals: list[GivenTable | Records] = field(default_factory=list)
    merged: dict[Origin, Origin] = field(default_factory=dict)
    skipped: list[BadRowError] = field(default_factory=list)

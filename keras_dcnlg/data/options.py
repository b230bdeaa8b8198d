"""What the caller tells the readers, and what they keep: limits, choices, notes and the original rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from keras_dcnlg.config import Columns, DataConfig, Settings
from keras_dcnlg.config.base import Count
from keras_dcnlg.errors import InputError

UNITS = {
    "columns": "columns",
    "line_length": "characters a line",
    "nesting": "levels of nesting",
    "triples": "triples an input",
    "unpacked_size": "bytes a file, once unpacked",
}


class Limits(Settings):
    """Bounds that stop a damaged or hostile file early. All lie well above real use."""

    columns: Count = 20_000
    line_length: Annotated[int, Field(ge=1, lt=2**31)] = 10_000_000
    nesting: Annotated[int, Field(ge=1, le=400)] = 100  # Python's own stack ends not far above 400.
    triples: Count = DataConfig().max_triples
    unpacked_size: Count = 1_000_000_000

    def exceeded(self, name: str, place: str) -> InputError:
        """Return the refusal for passing the limit `name` at `place`."""
        model = "; a model also needs --set data.max_triples=N in training" if name == "triples" else ""
        return InputError(
            f"{place}: over the limit of {getattr(self, name):,} {UNITS[name]}. "
            f"If the data is sound, raise it with --limit {name}=N{model}."
        )

    def with_assignments(self, assignments: Iterable[str]) -> "Limits":
        """Return a copy with `NAME=VALUE` assignments applied."""
        limits = self
        for assignment in assignments:
            name, equals, value = (part.strip() for part in assignment.partition("="))
            if not equals:
                raise InputError(f"--limit {assignment}: no value. Write NAME=VALUE, as in triples=5000.")
            change = {name.replace("-", "_"): value.replace(",", "")}
            limits = self.checked(limits.model_dump() | change, f"--limit {assignment}")
        return limits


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
    """A CSV file or a sheet.

    Attributes:
        rows: Yields the origin and the cells of every row, be it a title, a header, a blank or a bad one.
        source: What a file of the same format needs, to be written as this one was.
        headers: By the origin of each header row, the names of the columns below it; `None` for the row's own cells.
    """

    rows: Callable[[], Iterable[tuple[str, list[str]]]]
    source: Dialect | GivenSheet
    headers: dict[str, list[str] | None] = field(default_factory=dict)


class GivenRecords(NamedTuple):
    """JSON records, dicts or a DataFrame's rows. `rows` yields each one's origin and value."""

    rows: Callable[[], Iterable[tuple[str, Any]]]


@dataclass
class Trace:
    """Where the examples of one `read` came from."""

    originals: list[GivenTable | GivenRecords] = field(default_factory=list)
    merged: dict[str, str] = field(default_factory=dict)  # By a row's origin, that of the example which it joined.
    skipped: list[str] = field(default_factory=list)  # The errors of bad rows.


@dataclass(frozen=True)
class ReadOptions:
    """The choices of one `read`. `text`, `subject` and `ignore` already hold what `columns` supplies."""

    text: tuple[str, ...] = ()
    subject: str | None = None
    ignore: tuple[str, ...] = ()
    language: str | None = None
    sheet: str | None = None
    columns: Columns | None = None
    encoding: str | None = None
    keeps_totals: bool = False  # Whether a totals row is yielded, marked `is_total`, so that results pair with rows.
    notes: dict[str, str] = field(default_factory=dict, compare=False)
    trace: Trace = field(default_factory=Trace, compare=False)

    def note(self, place: str, message: str) -> None:
        """Tell the user of a guess: once, however many files it holds for."""
        self.notes.setdefault(message, place)

    def is_remembered(self, name: str) -> bool:
        """Return whether the name comes from a run's table, so that this file need not have it."""
        return self.columns is not None and name in (*self.columns.text, *self.columns.ignore)

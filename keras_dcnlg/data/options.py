"""What the caller told the readers, and what they have to tell the caller."""

from dataclasses import dataclass, field

from keras_dcnlg.config import Columns
from keras_dcnlg.data.originals import GivenRecords, GivenTable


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

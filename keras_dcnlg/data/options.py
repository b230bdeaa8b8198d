"""What the caller tells the readers: limits, and the choices of one `read`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from keras_dcnlg.config import Columns, DataConfig, Settings
from keras_dcnlg.config.base import Count
from keras_dcnlg.data.origins import BadRowError, Trace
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

    def exceeded(self, name: str, place: str, detail: str = "") -> BadRowError:
        """Return the error for passing the limit `name` at `place`."""
        model = "; a model also needs --set data.max_triples=N in training" if name == "triples" else ""
        mend = f"If the data is sound, raise it with --limit {name}=N{model}."
        return BadRowError(place, f"over the limit of {getattr(self, name):,} {UNITS[name]}. {mend}", detail)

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


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of one `read`, with the notes and the trace that its readers leave.

    `text`, `subject` and `ignore` already hold what `columns` supplies.
    """

    text: tuple[str, ...] = ()
    subject: str | None = None
    ignore: tuple[str, ...] = ()
    language: str | None = None
    sheet: str | None = None
    columns: Columns | None = None
    encoding: str | None = None
    keeps_totals: bool = False  # Whether a totals row is yielded, marked `is_total`, so that results pair with rows.
    format: str | None = None
    skip_bad: bool = False
    limits: Limits = field(default_factory=Limits)
    notes: dict[str, str] = field(default_factory=dict, compare=False)
    trace: Trace = field(default_factory=Trace, compare=False)

    def note(self, place: str, message: str) -> None:
        """Tell the user of a guess: once, however many files it holds for."""
        self.notes.setdefault(message, place)

    @contextmanager
    def skipping_bad_row(self) -> Iterator[None]:
        """Return a context for reading one row. With `skip_bad`, a `BadRowError` in it ends only that row."""
        try:
            yield
        except BadRowError as error:
            if not self.skip_bad:
                raise
            self.trace.skipped.append(BadRowError(*error.args))  # A copy, as a traceback would keep the row alive.

    def is_remembered(self, name: str) -> bool:
        """Return whether the name comes from a run's table, so that this file need not have it."""
        return self.columns is not None and name in (*self.columns.text, *self.columns.ignore)

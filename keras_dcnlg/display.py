"""Tables and progress for a terminal, a notebook or TensorBoard. Users' text stays text in them."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, Self, TypeVar

from markupsafe import Markup
from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bars

SHOWN_ROWS = 20  # Of a list in a notebook.
SECONDS_BETWEEN_LINES = 15  # Of progress in a log, where there is no bar.
_NUMBER = re.compile(r"[-+]?[\d,.]+%?")


class HasCells(Protocol):
    def cells(self) -> dict[str, str]: ...


Row = TypeVar("Row", bound=HasCells)


class Listing(list[Row]):
    """A list that a notebook shows as a table."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Listing(found) if isinstance(index, slice) else found

    def _repr_html_(self) -> str:
        caption = f"The first {SHOWN_ROWS} of {len(self):,}." if len(self) > SHOWN_ROWS else "" if self else "Empty."
        return html_table(table_of(self[:SHOWN_ROWS]), caption)


def table_of(items: Sequence[HasCells]) -> list[list[str]]:
    """Return a header and a row for each item, less the columns that are empty."""
    rows = [item.cells() for item in items]
    header = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    return [header, *([row[name] for name in header] for row in rows)]


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Return plain columns: the first flush left, the rest flush right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip() for row in rows)


def html_table(rows: Sequence[Sequence[str]], caption: str = "") -> str:
    """Return an HTML table whose header is the first row. Every cell is escaped, unless it is `Markup`."""
    sides = [
        "right" if all(_NUMBER.fullmatch(cell) for cell in column[1:] if cell) else "left"
        for column in zip(*rows, strict=True)
    ]
    cell = Markup('<{0} style="text-align: {1}; vertical-align: top; white-space: pre-wrap">{2}</{0}>')
    lines = (
        Markup("").join(cell.format("td" if number else "th", *pair) for pair in zip(sides, row, strict=True))
        for number, row in enumerate(rows)
    )
    note = Markup('<caption style="caption-side: bottom; text-align: left">{}</caption>').format(caption)
    # Without the classes, Jupyter would set the text between two prices as a formula.
    table = Markup('<table class="tex2jax_ignore mathjax_ignore">{}{}</table>')
    return table.format(note if caption else "", Markup("").join(map(Markup("<tr>{}</tr>").format, lines)))


def pieces(text: str, spans: Iterable[tuple[int, int, str]]) -> Iterator[tuple[str, str]]:
    """Yield the text in pieces, each with the value that it says or else "". Of overlapping spans, the first counts."""
    done = 0
    for start, end, value in sorted(spans):
        if start >= done:
            yield from ((text[done:start], ""), (text[start:end], value))
            done = end
    yield text[done:], ""


def marked(text: str, spans: Iterable[tuple[int, int, str]]) -> Markup:
    """Return the text as HTML, with each span highlighted."""
    mark = Markup('<mark title="{1}">{0}</mark>')
    return Markup("").join(mark.format(run, value) if value else run for run, value in pieces(text, spans))


def as_markdown(text: str) -> str:
    """Return Markdown that renders as exactly this text, on one line of source."""
    return "<br>".join(
        re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", line) for line in text.splitlines()
    )


class Progress:
    """A context manager that shows a job of `total` units: as a bar on a terminal, and else as occasional lines."""

    def __init__(self, title: str, total: float, show: bool = True) -> None:
        self.title, self.show, self.note = title, show, ""
        self._started = self._printed = time.monotonic()
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[status]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._bars.add_task(title, total=max(total, 1), status="")
        (self._task,) = self._bars.tasks
        self._live = False

    def __enter__(self) -> Self:
        self._started = self._printed = time.monotonic()
        self._live = self.show and sys.stderr.isatty()
        if self._live:
            self._bars.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._live:
            self._bars.stop()
        if failure is None:
            self._print(f"done in {_clock(time.monotonic() - self._started)}")

    def advance(self, amount: float = 1) -> None:
        """Record that so much more of the work is done."""
        self._bars.advance(self._task.id, amount)
        if self._live:
            self._bars.update(self._task.id, status=self._noted(self._status()))
        elif (now := time.monotonic()) - self._printed >= SECONDS_BETWEEN_LINES and not self._task.finished:
            self._print(self._status())
            self._printed = now

    def _status(self) -> str:
        left = self._task.time_remaining
        return f"{self._task.percentage:.0f}%" + ("" if left is None else f", {_clock(left)} left")

    def _noted(self, status: str) -> str:
        return f"{status} ({self.note})" if self.note else status

    def _print(self, status: str) -> None:
        if self.show:
            print(f"{self.title}: {self._noted(status)}", file=sys.stderr, flush=True)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"

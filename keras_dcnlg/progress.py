"""Progress with the time left, on stderr: a bar on a terminal, a line now and then in a log or a notebook."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

SECONDS_BETWEEN_LINES = 15


class Progress:
    """Tracks one job of `total` units of work. Use it as a context manager."""

    def __init__(self, title: str, total: float, show: bool = True) -> None:
        self.title, self.total, self.show = title, max(total, 1), show
        self.done = 0.0
        self.note = ""
        self._started = self._printed = time.monotonic()
        self._first_unit: tuple[float, float] | None = None
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeRemainingColumn(),
            TextColumn("left  {task.fields[note]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bars.add_task(title, total=self.total, note="")
        self._live = show and sys.stderr.isatty()

    def __enter__(self) -> Self:
        self._started = self._printed = time.monotonic()
        if self._live:
            self._bars.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._live:
            self._bars.stop()
        if failure is None:
            self._print(f"done in {_clock(time.monotonic() - self._started)}")

    def advance(self, amount: float = 1) -> None:
        self.done += amount
        now = time.monotonic()
        # The first unit pays for tracing, so the rate is measured from its end.
        since, done_then = self._first_unit = self._first_unit or (now, self.done)
        if self._live:
            self._bars.update(self._task, completed=self.done, note=self.note)
        elif now - self._printed >= SECONDS_BETWEEN_LINES and done_then < self.done < self.total:
            left = (now - since) / (self.done - done_then) * (self.total - self.done)
            self._print(f"{self.done / self.total:.0%}, {_clock(left)} left")
            self._printed = now

    def _print(self, status: str) -> None:
        if self.show:
            print(f"{self.title}: {status}" + (f" ({self.note})" if self.note else ""), file=sys.stderr, flush=True)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"

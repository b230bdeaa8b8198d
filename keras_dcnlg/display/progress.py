"""Progress with the time left, on stderr: a bar on a terminal, a line now and then in a log or a notebook."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bars

SECONDS_BETWEEN_LINES = 15


class Progress:
    """Tracks one job of `total` units of work. Use it as a context manager."""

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

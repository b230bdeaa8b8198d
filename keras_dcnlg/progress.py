"""Progress with the time left, on stderr: a bar on a terminal, a line now and then in a log or a notebook."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bars

SECONDS_BETWEEN_LINES = 15
LEAST_MEASURED = 0.02  # The share of the work that an estimate must rest on.


class Pace:
    """How long the rest of a job will take. Tracing stalls its first step and a later one, so those are left out."""

    def __init__(self, total: float) -> None:
        self.total, self.done = total, 0.0
        self._last: float | None = None
        self._seconds = self._work = 0.0
        self._slowest = (0.0, 0.0)

    def record(self, work: float, now: float) -> None:
        if self._last is not None:
            self._seconds, self._work = self._seconds + now - self._last, self._work + work
            self._slowest = max(self._slowest, (now - self._last, work))
        self.done, self._last = self.done + work, now

    @property
    def seconds_left(self) -> float | None:
        seconds, work = self._seconds - self._slowest[0], self._work - self._slowest[1]
        return max(self.total - self.done, 0) * seconds / work if work >= LEAST_MEASURED * self.total else None


class Progress:
    """Tracks one job of `total` units of work. Use it as a context manager."""

    def __init__(self, title: str, total: float, show: bool = True) -> None:
        self.title, self.show, self.note = title, show, ""
        self._pace = Pace(max(total, 1))
        self._started = self._printed = time.monotonic()
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[status]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bars.add_task(title, total=self._pace.total, status="")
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
        pace, now = self._pace, time.monotonic()
        pace.record(amount, now)
        if self._live:
            self._bars.update(self._task, completed=pace.done, status=self._noted(self._status()))
        elif now - self._printed >= SECONDS_BETWEEN_LINES and pace.done < pace.total:
            self._print(self._status())
            self._printed = now

    def _status(self) -> str:
        left = self._pace.seconds_left
        return f"{self._pace.done / self._pace.total:.0%}" + ("" if left is None else f", {_clock(left)} left")

    def _noted(self, status: str) -> str:
        return f"{status} ({self.note})" if self.note else status

    def _print(self, status: str) -> None:
        if self.show:
            print(f"{self.title}: {self._noted(status)}", file=sys.stderr, flush=True)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"

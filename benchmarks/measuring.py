"""Time and memory."""

import statistics
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil


def spread(figures: Sequence[float], digits: int = 1) -> str:
    """The median, with the least and the most in brackets."""
    return "{:,.{n}f} ({:,.{n}f} to {:,.{n}f})".format(statistics.median(figures), min(figures), max(figures), n=digits)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def megabytes(pid: int | None = None) -> int:
    """The resident memory of a process, by default this one, and of all that it has started."""
    total, process = 0, psutil.Process(pid)
    for one in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += one.memory_info().rss
    return round(total / 1e6)


class Peak:
    """Samples `megabytes` ten times a second."""

    def __init__(self) -> None:
        self._most = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def take(self) -> int:
        """The most since the last call."""
        most, self._most = max(self._most, megabytes()), 0
        return most

    def _watch(self) -> None:
        while True:
            self._most = max(megabytes(), self._most)
            time.sleep(0.1)

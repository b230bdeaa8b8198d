"""The user's data as it was given, which the readers keep within reach so that it can be written back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple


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

"""Tables for a terminal, a notebook or TensorBoard, in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from markupsafe import Markup

SHOWN_ROWS = 20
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
        Markup("").join(cell.format("td" if number else "th", *one) for one in zip(sides, row, strict=True))
        for number, row in enumerate(rows)
    )
    note = Markup('<caption style="caption-side: bottom; text-align: left">{}</caption>').format(caption)
    # Without the classes, Jupyter would set the text between two prices as a formula.
    table = Markup('<table class="tex2jax_ignore mathjax_ignore">{}{}</table>')
    return table.format(note if caption else "", Markup("").join(Markup("<tr>{}</tr>").format(one) for one in lines))


def pieces(text: str, spans: Iterable[tuple[int, int, str]]) -> Iterator[tuple[str, str]]:
    """Yield the text in runs, each with the value that it says, or ""."""
    done = 0
    for start, end, value in sorted(spans):
        if start >= done:
            yield from ((text[done:start], ""), (text[start:end], value))
            done = end
    yield text[done:], ""


def marked(text: str, spans: Iterable[tuple[int, int, str]]) -> Markup:
    mark = Markup('<mark title="{1}">{0}</mark>')
    return Markup("").join(mark.format(run, value) if value else run for run, value in pieces(text, spans))


def as_markdown(text: str) -> str:
    """Return Markdown that renders as exactly this text, on one line of source."""
    return "<br>".join(
        re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", line) for line in text.splitlines()
    )

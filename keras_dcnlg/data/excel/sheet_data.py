"""Find and set cells in the XML of a sheet's rows. A parser would build a tree of every formatted empty cell."""

import re
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import escape

from openpyxl.utils import column_index_from_string, get_column_letter

from keras_dcnlg.data.excel.package import escaped

_ELEMENT = rb"(?s)<(?P<prefix>(?:\w+:)?)%b\b(?P<attributes>[^>]*?)(?:/>|>(?P<content>.*?)</(?P=prefix)%b>)"
_ROW, _CELL = (re.compile(_ELEMENT % (tag, tag)) for tag in (b"row", b"c"))
_OPENING = re.compile(rb"<(?:\w+:)?sheetData\b[^>]*>")
_ADDRESS = re.compile(rb"""\sr=["']([A-Z]*)(\d+)["']""")
_STYLE = re.compile(rb"""\ss=["']\d+["']""")
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")
_VALUE = re.compile(rb"<(?:\w+:)?(?:f\b|is\b|v>[^<])")


def split_sheet(xml: bytes) -> tuple[bytes, bytes]:
    """Return a sheet's XML with no rows, and its rows."""
    start, end = _end_of_opening(xml), xml.rindex(b"</", 0, xml.rindex(b"sheetData>"))
    return xml[:start] + xml[end:], xml[start:end]


def join_sheet(frame: bytes, rows: bytes) -> bytes:
    """Undo `split_sheet`."""
    frame = re.sub(rb"<((?:\w+:)?sheetData)/>", rb"<\1></\1>", frame)
    return frame[: _end_of_opening(frame)] + rows + frame[_end_of_opening(frame) :]


def last_filled_column(rows: bytes, numbers: range) -> int:
    """Return the number of the last column in which any of these rows has a value or a formula."""
    return max(
        column
        for number, row in _rows_up_to(numbers[-1], rows)
        if number in numbers
        for column, cell in _cells(row)
        if _VALUE.search(cell["content"] or b"")
    )


def with_texts(rows: bytes, texts: Mapping[int, Mapping[int, str]], header: int, place: str) -> bytes:
    """Return the rows with these texts, by the numbers of their row and column, in place of any cells there.

    In the row `header`, a text has the style of the last filled cell. `place` is for error messages.
    """
    pieces, done = [], 0
    for number, row in _rows_up_to(max(texts), rows):
        if number not in texts:
            continue
        cells, prefix, style = {}, row["prefix"].decode(), ""
        for column, cell in _cells(row):
            cells[column] = cell[0] if _ADDRESS.search(cell["attributes"]) else _addressed(cell, column, number)
            if number == header and cell["content"] and (found := _STYLE.search(cell["attributes"])):
                style = found[0].decode()
        for column, text in texts[number].items():
            address = f"{get_column_letter(column)}{number}"
            held = escape(escaped(text, f"{place}, cell {address}"))
            # An inline string is never a formula.
            string = f'<{prefix}is><{prefix}t xml:space="preserve">{held}</{prefix}t></{prefix}is>'
            if text:
                cells[column] = f'<{prefix}c r="{address}"{style} t="inlineStr">{string}</{prefix}c>'.encode()
        opening = b"<%brow%b>" % (row["prefix"], _SPANS.sub(b"", row["attributes"]))
        content = b"".join(cells[column] for column in sorted(cells))
        pieces += [rows[done : row.start()], opening, content, b"</%brow>" % row["prefix"]]
        done = row.end()
    return b"".join([*pieces, rows[done:]])


def _end_of_opening(xml: bytes) -> int:
    return next(_OPENING.finditer(xml)).end()


def _rows_up_to(last_number: int, rows: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Yield each row with its number. A row or a cell with no address follows the one before it."""
    number = 0
    for row in _ROW.finditer(rows):
        number = int(address[2]) if (address := _ADDRESS.search(row["attributes"])) else number + 1
        if number > last_number:
            return
        yield number, row


def _cells(row: re.Match[bytes]) -> Iterator[tuple[int, re.Match[bytes]]]:
    column = 0
    for cell in _CELL.finditer(row["content"] or b""):
        address = _ADDRESS.search(cell["attributes"])
        column = column_index_from_string(address[1].decode()) if address else column + 1
        yield column, cell


def _addressed(cell: re.Match[bytes], column: int, number: int) -> bytes:
    """Return a cell with its address written out, so that it stays put when others are added before it."""
    at = cell.start("attributes") - cell.start()
    return cell[0][:at] + f' r="{get_column_letter(column)}{number}"'.encode() + cell[0][at:]

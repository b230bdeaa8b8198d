"""Give the user's own data back, with the texts and reviews beside its rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.origins import Dialect, GivenSheet, GivenTable, Origin, Record, Trace
from keras_dcnlg.data.readers.records import is_frame
from keras_dcnlg.data.requests import to_request
from keras_dcnlg.data.tables.meaning_representations import TRIPLES
from keras_dcnlg.data.writing import FOR_EXCEL, as_json, as_record, write_records, write_table
from keras_dcnlg.storage import write_whole
from keras_dcnlg.values.keys import column_key

Added = Sequence[Sequence[str]]  # For each example: its text, its review and any alternatives.


class Annotator:
    """Adds cells to the rows that some examples were read from.

    Make it before the texts are written: it takes the rows at once, as their file may change meanwhile.

    Args:
        examples: What was read, with any totals rows.
        trace: What that reading left behind.
    """

    def __init__(self, examples: Sequence[Example], trace: Trace) -> None:
        self._examples, self._trace = examples, trace
        self._originals = [
            (given, list(given.rows() if isinstance(given, GivenTable) else given())) for given in trace.originals
        ]
        self._origins = {origin for _, rows in self._originals for origin, _ in rows}

    def copy_of(self, data: Any, added: Added) -> Any:
        """Return a copy of the DataFrame or the list of dicts that was read, with the added cells."""
        records, names = self._records(added, nests=True)
        return data.assign(**{name: [row[name] for row in records] for name in names}) if is_frame(data) else records

    def write(self, path: Path, added: Added) -> Path:
        """Write what was read, with the added cells. Several files, or data that was no table, become one table."""
        only, rows = self._originals[0] if len(self._originals) == 1 else (None, [])
        if path.suffix.lower() == ".jsonl":
            write_records(path, self._records(added, nests=True)[0])
        elif isinstance(only, GivenTable) and all(example.origin in self._origins for example in self._examples):
            self._write_as_given(path, only, rows, added)
        else:
            records, names = self._records(added, nests=False)
            columns = [*dict.fromkeys(key for record in records for key in record if key not in names), *names]
            write_table(path, [columns, *([_as_cell(record.get(name)) for name in columns] for record in records)])
        return path

    def _write_as_given(
        self, path: Path, table: GivenTable, rows: list[tuple[Origin, list[str]]], added: Added
    ) -> None:
        """Write a table to a format of rows and columns, where each cell can stay in its place."""
        headers = (table.headers[origin] or cells for origin, cells in rows if origin in table.headers)
        names = _free_names(chain.from_iterable(headers), added)
        beside = {origin: _padded(cells, len(names)) for origin, cells in self._by_origin(added).items()}
        beside |= dict.fromkeys(table.headers, names)
        if isinstance(table.source, GivenSheet) and path.suffix.lower() == ".xlsx":
            from keras_dcnlg.data.excel.adding import with_columns  # Slow to import.

            numbered = {number: beside[origin] for number, (origin, _) in enumerate(rows, 1) if origin in beside}
            write_whole(path, with_columns(table.source, numbered, [cells for _, cells in rows], str(path)))
            return
        width = max(index + 1 for origin, cells in rows if origin in beside for index, cell in enumerate(cells) if cell)
        whole = [_padded(cells, width) + beside[origin] if origin in beside else cells for origin, cells in rows]
        write_table(path, whole, _dialect_for(path, table.source))

    def _records(self, added: Added, nests: bool) -> tuple[list[dict[Any, Any]], list[str]]:
        """Return a record for each row, and the names of the added fields. `nests` is whether a field may be a list."""
        by_origin = self._by_origin(added)
        pairs = [
            (record if isinstance(record, Mapping) else {"value": record}, by_origin.get(origin, ()))
            for given, rows in self._originals
            for origin, record in (_under_headers(given, rows) if isinstance(given, GivenTable) else rows)
        ]
        pairs += [
            (_as_record(example, nests), cells)
            for example, cells in zip(self._examples, added, strict=True)
            if example.origin not in self._origins
        ]
        names = _free_names({str(key) for record, _ in pairs for key in record}, added)
        records = [{**record, **dict(zip(names, _padded(cells, len(names)), strict=True))} for record, cells in pairs]
        return records, names

    def _by_origin(self, added: Added) -> dict[str, Sequence[str]]:
        """Return the cells to add to each row. A bad row's review is its problem."""
        by_origin: dict[str, Sequence[str]] = {
            error.origin: ["", f"not read: {error.problem}"] for error in self._trace.skipped
        }
        by_origin |= {example.origin: cells for example, cells in zip(self._examples, added, strict=True)}
        return by_origin | {row: by_origin[first] for row, first in self._trace.merged.items() if first in by_origin}


def _under_headers(table: GivenTable, rows: Iterable[Record]) -> Iterator[Record]:
    """Yield each filled row below the header as a record, with the names of the nearest header above it."""
    names = None
    for origin, cells in rows:
        if origin in table.headers:
            names = table.headers[origin] or cells
        elif names and any(map(str.strip, cells)):
            yield origin, as_record(names, cells)


def _dialect_for(path: Path, source: Dialect | GivenSheet) -> Dialect:
    """Return a CSV's own dialect, but with the separator that the new file's suffix promises."""
    if not isinstance(source, Dialect):
        return FOR_EXCEL
    if (source.separator == "\t") == (path.suffix.lower() == ".tsv"):
        return source
    return source._replace(separator=",", preamble="\ufeff" * source.preamble.startswith("\ufeff"))


def _free_names(columns: Iterable[str], added: Added) -> list[str]:
    """Return the names of the added columns: `text`, `review`, `text 2` and so on, unless those are taken."""
    taken, names = {column_key(name.strip()) for name in columns}, []
    for wanted in ("text", "review", *(f"text {n}" for n in range(2, max(map(len, added))))):
        others = (f"generated {wanted}" + f" ({n})" * (n > 1) for n in count(1))
        names.append(next(name for name in chain([wanted], others) if column_key(name) not in taken))
    return names


def _as_record(example: Example, nests: bool) -> dict[str, Any]:
    """Return the record for an example that was no row, such as an entry of WebNLG's XML."""
    labels = {name: label for name in ("id", "category") if (label := getattr(example, name))}
    if nests:
        return labels | {TRIPLES: example.triples} | ({"references": example.references} if example.references else {})
    references = {f"reference {number}": text for number, text in enumerate(example.references, 1)}
    return labels | {TRIPLES: to_request(example.triples)} | references


def _as_cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else as_json(value)


def _padded(cells: Sequence[str], width: int) -> list[str]:
    """Return `width` cells. Any beyond those must be empty."""
    return [*cells[:width], *[""] * (width - len(cells))]

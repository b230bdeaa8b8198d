"""Read records, from JSON, a DataFrame or a list of dicts: a corpus's, canonical ones, or the user's own."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.origins import Origin, Record, Records
from keras_dcnlg.data.readers import corpus_records as corpora
from keras_dcnlg.data.readers.fields import Fields
from keras_dcnlg.data.tables.cells import BadCell
from keras_dcnlg.data.tables.rows import read_named_rows
from keras_dcnlg.errors import InputError

TELLING_RECORDS = 20  # The first so many tell the kind of all, so that one bad record does not.


def read_objects(data: Any, options: ReadOptions, place: str) -> Iterator[Example]:
    """Return the examples of a DataFrame or of some dicts, which are read as a JSON file's records are.

    Args:
        data: A DataFrame, or an iterable of dicts or of examples.
        options: Those that the reader was given.
        place: What messages call the data, such as `source.name`.
    """
    if is_frame(data):
        if len(data.columns) > options.limits.columns:
            raise options.limits.exceeded("columns", place)
        values, unit = _frame_records(data), "row"
    elif hasattr(data, "__iter__") and not isinstance(data, Mapping | bytes) and not hasattr(data, "read"):
        values, unit = list(data), "record"
    else:
        raise InputError(f"read takes a path, a DataFrame or a list of dicts. Received: {type(data).__name__}.")
    if all(isinstance(value, Example) for value in values):
        return iter(values)
    records = [(Origin(place, unit, number), value) for number, value in enumerate(values, 1)]
    options.trace.originals.append(lambda: records)
    return read_records(lambda: records, options, place)


def read_records(records: Records, options: ReadOptions, place: str) -> Iterator[Example]:
    """Yield the records' examples. All are read as one kind: DART's, WebNLG's, canonical, or rows of a table."""
    filled = (value for _, value in records() if value and isinstance(value, Mapping))
    first = [{str(key): value for key, value in record.items()} for record in islice(filled, TELLING_RECORDS)]
    if any("highlighted_cells" in record for record in first):
        raise InputError(f"{place}: this is ToTTo, which cannot be read. Save its highlighted cells as triples first.")
    is_dart = any(map(corpora.is_dart, first))
    if any(map(corpora.is_webnlg, first)) and not is_dart:
        yield from corpora.read_entries(_readable(records(), options), corpora.webnlg_entry, options, place)
    elif is_dart or not first or any(map(corpora.is_canonical, first)):
        for record in _readable(records(), options):
            with options.skipping_bad_row():
                yield corpora.dart_example(*record) if is_dart else corpora.canonical_example(*record, options)
    else:
        fields = Fields(records(), options.limits)
        rows = (row for record in records() if (row := fields.row(*record)).cells or row.error)  # Others are blank.
        yield from read_named_rows(list(fields.aliases), rows, options, place, fields.aliases)


def is_frame(data: Any) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "columns")


def _readable(records: Iterable[Record], options: ReadOptions) -> Iterator[Record]:
    """Yield the records, and raise or skip the error of each line that was not JSON."""
    for origin, value in records:
        with options.skipping_bad_row():
            if isinstance(value, BadCell):
                raise value.error
            yield origin, value


def _frame_records(frame: Any) -> list[Any]:
    """Return a DataFrame's rows. A named index is a column, and columns of one name give a list."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns: dict[str, list[list[Any]]] = {}
    for label, column in frame.items():
        values = column.tolist()
        if column.dtype.kind == "f":
            # One gap or one fraction turns a column into floats; 1931.0 is not what anybody typed.
            are_whole = ((column % 1 == 0) & (column.abs() < 2**53)).fillna(False).tolist()
            is_mixed, pairs = not all(are_whole), zip(column.array, are_whole, strict=True)
            values = [int(value) if is_whole and is_mixed else value for value, is_whole in pairs]
        name = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        columns.setdefault(name, []).append(values)
    return [
        {name: same[0][row] if len(same) == 1 else [values[row] for values in same] for name, same in columns.items()}
        for row in range(len(frame))
    ]

"""Records from JSON, a DataFrame or a list of dicts: a corpus's, canonical ones, or the user's own."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import GivenRecords, Limits, ReadOptions
from keras_dcnlg.data.readers.fields import Fields
from keras_dcnlg.data.readers.webnlg import from_corpus_record, is_corpus_record, is_webnlg_record, read_webnlg_records
from keras_dcnlg.data.requests import from_json, is_canonical
from keras_dcnlg.data.tables.cells import Cells
from keras_dcnlg.data.tables.guessing import SAMPLE_ROWS
from keras_dcnlg.data.tables.layout import Layout
from keras_dcnlg.data.tables.meaning_representations import has_mrs, read_mrs
from keras_dcnlg.errors import InputError

Record = tuple[str, Any]  # Where it stands, and its value.
Records = Callable[[], Iterable[Record | InputError]]  # Called for each pass, so that a file need not stay in memory.
TELLING_RECORDS = 20


def read_records(records: Records, options: ReadOptions, place: str, limits: Limits) -> Iterator[Example | InputError]:
    """Read all the records as one kind, which the first few tell: DART's, WebNLG's, canonical or the user's own."""
    values = (record[1] for record in records() if not isinstance(record, InputError))
    filled = (value for value in values if value and isinstance(value, Mapping))
    first = [{str(key): value for key, value in record.items()} for record in islice(filled, TELLING_RECORDS)]
    if any("highlighted_cells" in record for record in first):
        raise InputError(f"{place}: this is ToTTo, which cannot be read. Save its highlighted cells as triples first.")
    if any(map(is_corpus_record, first)):
        return (one if isinstance(one, InputError) else from_corpus_record(one[1], one[0]) for one in records())
    if any(map(is_webnlg_record, first)):
        return read_webnlg_records(records(), options, place)
    if not first or any(map(is_canonical, first)):
        return (one if isinstance(one, InputError) else from_json(one[1], one[0], options) for one in records())
    return _read_rows(records, options, place, limits)


def _read_rows(records: Records, options: ReadOptions, place: str, limits: Limits) -> Iterator[Example | InputError]:
    fields = Fields((record for record in records() if not isinstance(record, InputError)), limits)

    def rows() -> Iterator[tuple[str, Cells] | InputError]:
        found = (record if isinstance(record, InputError) else fields.row(*record) for record in records())
        return (row for row in found if isinstance(row, InputError) or row[1])  # An empty record is a blank row.

    sample = list(islice((row[1] for row in rows() if not isinstance(row, InputError)), SAMPLE_ROWS))
    if not sample:
        yield from (row for row in rows() if isinstance(row, InputError))
    elif has_mrs(list(fields.aliases), sample):
        yield from read_mrs(list(fields.aliases), rows(), options, place)
    else:
        yield from Layout(fields.aliases, sample, options, place, fields.aliases).examples(rows())


def is_frame(data: Any) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "columns")


def describe(data: Any) -> str:
    return "the DataFrame" if is_frame(data) else "the list"


def read_objects(data: Any, options: ReadOptions, limits: Limits) -> Iterator[Example | InputError]:
    if is_frame(data):
        if len(data.columns) > limits.columns:
            raise limits.exceeded("columns", describe(data))
        values, unit = _frame_records(data), "row"
    elif hasattr(data, "__iter__") and not isinstance(data, Mapping | bytes) and not hasattr(data, "read"):
        values, unit = list(data), "record"
    else:
        raise InputError(f"read takes a path, a DataFrame or a list of dicts. Received: {type(data).__name__}.")
    if all(isinstance(value, Example) for value in values):
        return iter(values)
    records = [(f"{describe(data)}, {unit} {number}", value) for number, value in enumerate(values, 1)]
    options.trace.originals.append(GivenRecords(lambda: records))
    return read_records(lambda: records, options, describe(data), limits)


def _frame_records(frame: Any) -> list[Any]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns: dict[str, list[list[Any]]] = {}
    for label, column in frame.items():
        values = column.tolist()
        if column.dtype.kind == "f":
            # One gap or one fraction turns a column into floats; 1931.0 is not what anybody typed.
            is_whole = ((column % 1 == 0) & (column.abs() < 2**53)).fillna(False).tolist()
            is_mixed = not all(is_whole)
            values = [
                int(one) if whole and is_mixed else one for one, whole in zip(column.array, is_whole, strict=True)
            ]
        name = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        columns.setdefault(name, []).append(values)
    return [
        {name: same[0][row] if len(same) == 1 else [one[row] for one in same] for name, same in columns.items()}
        for row in range(len(frame))
    ]

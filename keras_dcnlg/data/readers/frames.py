"""Data that is in memory already: a pandas DataFrame, or a list of dicts."""

from collections.abc import Iterator, Mapping
from typing import Any

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.limits import Limits
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.originals import GivenRecords
from keras_dcnlg.data.readers.records import read_records
from keras_dcnlg.errors import InputError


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

"""Finding the records in a JSON document, or in JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count
from typing import Any

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import GivenRecords, Limits, ReadOptions
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.readers.records import Record, read_records
from keras_dcnlg.data.tables.cells import Number
from keras_dcnlg.data.tables.guessing import SUBJECT_NAMES
from keras_dcnlg.data.tables.meaning_representations import parse_acts
from keras_dcnlg.errors import InputError
from keras_dcnlg.values.keys import column_key

WRAPPERS = ("data", "entries", "examples", "items", "records", "results", "rows")
CORPUS_KEYS = {"triples", "tripleset", "modifiedtripleset"}
COMMENTS = re.compile(r"\A\s*+(?:#.*\s*+)*+")  # RNNLG's files start with some.
BLANKS = re.compile(r"\s*")


def read_jsonl(source: InputFile, options: ReadOptions) -> Iterator[Example | InputError]:
    options.trace.originals.append(GivenRecords(lambda: _given_lines(source)))
    return read_records(lambda: (record for _, _, record in _lines(source)), options, source.name, source.limits)


def read_json(source: InputFile, options: ReadOptions) -> Iterator[Example | InputError]:
    text, values = source.text(), []
    position, line, previous_line, counted = len(COMMENTS.findall(text)[0]), 1, 0, 0
    while position < len(text):  # Some programs, such as jq, write one document after another.
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, end = _decode(text, position, source.name, source.limits)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source.name}, line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}. Mend it there."
            ) from None
        origin, column = f"{source.name}, line {line}", position - text.rfind("\n", 0, position)
        values.append((f"{origin}, column {column}" if line == previous_line else origin, value))
        previous_line = line
        position = _skip_blanks(text, end)
    given = values
    if len(values) == 1 and (inner := _unwrapped(values[0][1], options, source.name)) is not None:
        origins = [f"{source.name}, record {number}" for number in range(1, len(inner) + 1)]
        given = list(zip(origins, _with_ids(inner) if isinstance(inner, dict) else inner, strict=True))
        values = list(zip(origins, map(_named, inner.values() if isinstance(inner, dict) else inner), strict=True))
    options.trace.originals.append(GivenRecords(lambda: given))
    return read_records(lambda: values, options, source.name, source.limits)


def _with_ids(records: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the records that stand under their ids, each with its id as one more field."""
    taken = {column_key(key) for record in records.values() for key in record}
    names = chain(["id", "key"], (f"key {number}" for number in count(2)))
    name = next(name for name in names if column_key(name) not in taken)
    return [{name: key} | record for key, record in records.items()]


def _named(record: Any) -> Any:
    """Return RNNLG's list of a dialogue act, a text and a baseline's text as a record; anything else as it is."""
    is_act = isinstance(record, list) and len(record) > 1 and isinstance(record[0], str) and parse_acts(record[0])
    return {"da": record[0], "text": record[1]} if is_act else record


def _given_lines(source: InputFile) -> Iterator[Record]:
    """Yield each line's value, or its text if it cannot be read."""
    for origin, line, record in _lines(source):
        yield (origin, line) if isinstance(record, InputError) else record


def _lines(source: InputFile) -> Iterator[tuple[str, str, Record | InputError]]:
    """Yield each line's origin, its text, and its record or what is wrong with it."""
    for number, line in source.lines():
        if not line.strip():
            continue
        origin = f"{source.name}, line {number}"
        try:
            value, end = _decode(line, _skip_blanks(line, 0), origin, source.limits)
            if line[end:].strip() not in ("", ","):
                raise json.JSONDecodeError("Extra data", line, end)
            yield origin, line, (origin, value)
        except json.JSONDecodeError as error:
            cause = f"not valid JSON: {error.msg}. Write one JSON object on each line."
            yield origin, line, InputError(f"{origin}, column {error.colno}: {cause}")
        except InputError as error:
            yield origin, line, error


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"an object has the key {key[:60]!r} twice. Put the values in one list, or rename a key.")
    return record


# NaN is how Python writes an empty cell.
DECODER = json.JSONDecoder(
    parse_int=Number,
    parse_float=Number,
    parse_constant=lambda name: None if name == "NaN" else name,
    object_pairs_hook=_merged,
    strict=False,
)


def _decode(text: str, start: int, place: str, limits: Limits) -> tuple[Any, int]:
    try:
        value, end = DECODER.raw_decode(text, start)
    except RecursionError:
        raise limits.exceeded("nesting", place) from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if text.count("[", start, end) + text.count("{", start, end) > limits.nesting and _depth(value) > limits.nesting:
        raise limits.exceeded("nesting", place)
    return value, end


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [one for one in level if isinstance(one, dict | list)]:
        depth += 1
        level = [inner for one in level for inner in (one.values() if isinstance(one, dict) else one)]
    return depth


def _skip_blanks(text: str, position: int) -> int:
    match = BLANKS.match(text, position)
    return match.end() if match else position


def _unwrapped(document: Any, options: ReadOptions, place: str) -> list[Any] | dict[str, Any] | None:
    """Return the records that a document holds, in a list or by their ids; `None` if it is one record itself."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    if CORPUS_KEYS & set(document):
        return None
    lists = [key for key, value in document.items() if value and isinstance(value, list) and isinstance(value[0], dict)]
    wanted = [column_key(options.subject)] if options.subject else SUBJECT_NAMES
    has_subject = any(column_key(key) in wanted for key in document)
    wrappers = [key for key in lists if key.lower() in WRAPPERS]
    if len(wrappers) == 1 or (len(lists) == 1 and not has_subject):
        key = (wrappers or lists)[0]
        if len(document) > 1:
            options.note(place, f"taking the records under {key!r}. To read the whole as one record, put it in [ ].")
        return document[key]
    values = list(document.values())
    if values and all(isinstance(value, dict) for value in values):
        if not has_subject:
            return document
        labels = list(values[0])
        if all(list(value) == labels for value in values):  # Columns, as pandas writes them.
            rows = {label: {key: column[label] for key, column in document.items()} for label in labels}
            return list(rows.values()) if labels == list(map(str, range(len(labels)))) else rows
    return None

"""JSON and JSON Lines: parse a file, and find the records in it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import Limits, ReadOptions
from keras_dcnlg.data.origins import BadRowError, Origin, Record
from keras_dcnlg.data.readers.formats import format_by_name, register_format
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.readers.records import read_records
from keras_dcnlg.data.tables.cells import BadCell, Number
from keras_dcnlg.data.tables.guessing import SUBJECT_NAMES
from keras_dcnlg.data.tables.meaning_representations import parse_acts
from keras_dcnlg.errors import InputError
from keras_dcnlg.values.keys import column_key

WRAPPERS = ("data", "entries", "examples", "items", "records", "results", "rows")  # Usual keys for the records.
CORPUS_KEYS = {"triples", "tripleset", "modifiedtripleset"}
COMMENTS = re.compile(r"\A\s*+(?:#.*\s*+)*+")  # RNNLG's files start with some.
BLANKS = re.compile(r"\s*")


def has_triple_sets(path: Path) -> bool:
    """Return whether a file is JSON of WebNLG or DART, whose folders hold other JSON too."""
    keys = ("tripleset", '"input"', "triple_set")
    return format_by_name(path) in ("json", "jsonl") and any(key in InputFile(path).preview() for key in keys)


@register_format("dart", also_reads=has_triple_sets)
@register_format("jsonl", ".jsonl", ".ndjson")
@register_format("json", ".json", opening=r'\{|\[\s*+([\[{\]"]|$)')
def read_json(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    """Read JSON or JSON Lines. Unless `--format` says which, the content tells, as people mix up the suffixes."""
    if options.format == "json" or (options.format != "jsonl" and not _is_lines(source)):
        return read_document(source, options)
    records = partial(_records_by_line, source)
    options.trace.originals.append(records)
    return read_records(records, options, source.name)


def _is_lines(source: InputFile) -> bool:
    first, second = [*source.first_lines, "", ""][:2]
    if first in ("{", "[") or (first.startswith("[") and not second.startswith("{")):
        return False
    if first.startswith("{") and second and (first.endswith("}") or second.startswith("{")):
        return True
    return format_by_name(source.path) == "jsonl"


def _records_by_line(source: InputFile) -> Iterator[Record]:
    """Yield each line's value, or the line itself as a `BadCell` if it cannot be read."""
    for number, line in source.lines():
        if not line.strip():
            continue
        origin = Origin(source.name, "line", number)
        try:
            value, end = _decode(line, _skip_blanks(line, 0), origin, source.limits)
            if line[end:].strip() not in ("", ","):
                raise json.JSONDecodeError("Extra data", line, end)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON: {error.msg}. Write one JSON object on each line."
            value = BadCell.of(line, BadRowError(origin, problem, f"column {error.colno}"))
        except BadRowError as error:
            value = BadCell.of(line, error)
        yield origin, value


def read_document(source: InputFile, options: ReadOptions) -> Iterator[Example]:
    """Read a file whose JSON may span lines. If it has one value, the records are looked for inside that."""
    given = records = list(_documents(source))
    if len(records) == 1 and (inner := _unwrapped(records[0][1], options, source.name)) is not None:
        origins = [Origin(source.name, "record", number) for number in range(1, len(inner) + 1)]
        given = list(zip(origins, _with_ids(inner) if isinstance(inner, dict) else inner, strict=True))
        records = list(
            zip(origins, map(_from_rnnlg, inner.values() if isinstance(inner, dict) else inner), strict=True)
        )
    options.trace.originals.append(lambda: given)
    return read_records(lambda: records, options, source.name)


def _documents(source: InputFile) -> Iterator[Record]:
    """Yield the values at the top of a file. Some programs, such as jq, write one after another."""
    text = source.text()
    position, line, previous_line, counted = len(COMMENTS.findall(text)[0]), 1, 0, 0
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, end = _decode(text, position, source.name, source.limits)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source.name}, line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}. Mend it there."
            ) from None
        column = position - text.rfind("\n", 0, position)
        yield Origin(source.name, "line", f"{line}, column {column}" if line == previous_line else line), value
        previous_line, position = line, _skip_blanks(text, end)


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


def _with_ids(records: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the records that stand under their ids, each with its id as one more field."""
    taken = {column_key(key) for record in records.values() for key in record}
    names = chain(["id", "key"], (f"key {number}" for number in count(2)))
    name = next(name for name in names if column_key(name) not in taken)
    return [{name: key} | record for key, record in records.items()]


def _from_rnnlg(record: Any) -> Any:
    """Return RNNLG's list of a dialogue act, a text and a baseline's text as a record; anything else as it is."""
    is_act = isinstance(record, list) and len(record) > 1 and isinstance(record[0], str) and parse_acts(record[0])
    return {"da": record[0], "text": record[1]} if is_act else record


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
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
    object_pairs_hook=_without_repeats,
    strict=False,
)


def _decode(text: str, start: int, place: str, limits: Limits) -> tuple[Any, int]:
    """Return the JSON value at `start`, with its numbers as typed, and where it ends."""
    try:
        value, end = DECODER.raw_decode(text, start)
    except RecursionError:
        raise limits.exceeded("nesting", place) from None
    except InputError as error:
        raise BadRowError(place, str(error)) from None
    if text.count("[", start, end) + text.count("{", start, end) > limits.nesting and _depth(value) > limits.nesting:
        raise limits.exceeded("nesting", place)
    return value, end


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [node for node in level if isinstance(node, dict | list)]:
        depth += 1
        level = [inner for node in level for inner in (node.values() if isinstance(node, dict) else node)]
    return depth


def _skip_blanks(text: str, position: int) -> int:
    match = BLANKS.match(text, position)
    return match.end() if match else position

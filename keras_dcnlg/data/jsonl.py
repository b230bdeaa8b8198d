"""Canonical JSON Lines: one example a line."""

import json
from collections.abc import Iterator
from typing import Any

from keras_dcnlg.data.example import Example
from keras_dcnlg.errors import InputError

KEYS = ("id", "triples", "references", "category")


def read_jsonl(text: str, name: str) -> Iterator[Example]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        origin = f"{name}, line {number}"
        try:
            # Numbers stay as typed: 1.10 is not 1.1.
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{origin}, column {error.colno}: not valid JSON: {error.msg}. Write one JSON object on each line."
            ) from None
        except RecursionError:
            raise InputError(f"{origin}: the JSON is nested too deeply. Write one flat example a line.") from None
        if not isinstance(record, dict) or "triples" not in record:
            raise InputError(f'{origin}: no "triples". Write {{"triples": [["subject", "relation", "object"]]}}.')
        yield Example(**{key: record[key] for key in KEYS if key in record}, origin=origin)


def to_json(example: Example) -> str:
    """The example as one line of canonical JSON Lines."""
    record: dict[str, Any] = {key: value for key in KEYS if (value := getattr(example, key))}
    return json.dumps(record, ensure_ascii=False)

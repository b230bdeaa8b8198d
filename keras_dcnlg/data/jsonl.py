"""Canonical JSON Lines: one example a line."""

import difflib
import json
from typing import Any

from keras_dcnlg.data.example import Example, attempt
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.errors import InputError

KEYS = ("id", "triples", "references", "category")


def is_canonical(record: dict[str, Any]) -> bool:
    """Return whether the record has triples, even under a misspelt key, which deserves an error."""
    lists = [key.lower() for key, value in record.items() if isinstance(value, list)]
    return "triples" in record or bool(difflib.get_close_matches("triples", lists, cutoff=0.85))


def from_json(record: Any, origin: str, options: ReadOptions) -> Example | InputError:
    fields = {str(key).strip().lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
    if "triples" not in fields:
        return InputError(f'{origin}: no "triples". Write {{"triples": [["subject", "relation", "object"]]}}.')
    keys = (*(name.lower() for name in options.text), "references", "reference", "text")
    references = next((fields[key] for key in keys if key in fields), ())
    return attempt(fields["triples"], references, id=fields.get("id"), category=fields.get("category"), origin=origin)


def to_json(example: Example) -> str:
    """Return the example as one line of canonical JSON Lines."""
    record: dict[str, Any] = {key: value for key in KEYS if (value := getattr(example, key))}
    return json.dumps(record, ensure_ascii=False)

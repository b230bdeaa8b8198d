"""DART's records: a `tripleset` with its `annotations`."""

from typing import Any

from keras_dcnlg.data.example import Example, attempt
from keras_dcnlg.errors import InputError


def from_dart(record: Any, origin: str) -> Example | InputError:
    try:
        triples, texts = record["tripleset"], [annotation["text"] for annotation in record.get("annotations") or ()]
    except (KeyError, TypeError):
        return InputError(
            f'{origin}: not a DART record. Give "tripleset", a list of triples, and "annotations", each a {{"text"}}.'
        )
    return attempt(triples, texts, origin=origin)

"""Corrections that were typed into a table which `generate --out` wrote."""

import dataclasses
import re
from collections.abc import Sequence

from keras_dcnlg.config import Columns
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.splitting import with_references

_ADDED = re.compile(r"(generated )?(?P<name>text|review|text \d+)( \(\d+\))?")


def split_off_ours(example: Example, columns: Columns | None) -> tuple[Example, str | None]:
    """Return an example without the columns that `generate --out` adds, and the text in the last of them, if any."""
    added = [(_added_as(triple.relation, columns), triple) for triple in example.triples]
    kept = tuple(triple for name, triple in added if not name)
    if len(kept) in (0, len(added)):
        return example, None
    if layout := example.columns:
        relations = tuple(relation for relation in layout.relations if not _added_as(relation, columns))
        layout = layout.model_copy(update={"relations": relations})
    texts = [triple.object for name, triple in added if name == "text"]
    return dataclasses.replace(example, triples=kept, columns=layout), texts[-1] if texts else None


def check_corrections(examples: Sequence[Example], columns: Columns | None) -> None:
    """Raise `InputError` unless some example has a text, as a reference or in a column that `generate --out` added."""
    if not any(split_off_ours(example, columns)[1] for example in examples):
        with_references(examples, "learn from")


def _added_as(relation: str, columns: Columns | None) -> str | None:
    """Return `text`, `review`, `text 2` or the like for a column that `generate --out` added to the run's own."""
    found = _ADDED.fullmatch(relation) if columns and relation not in columns.relations else None
    return found["name"] if found else None

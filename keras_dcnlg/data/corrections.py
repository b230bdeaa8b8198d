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
    names = {one.relation for one in example.triples} - set(columns.relations) if columns else set()
    added = {name: found["name"] for name in names if (found := _ADDED.fullmatch(name))}
    texts = [one.object for one in example.triples if added.get(one.relation) == "text"]
    if not (kept := tuple(one for one in example.triples if one.relation not in added)) or not added:
        return example, None
    read = example.columns
    read = read and read.model_copy(
        update={"relations": tuple(one for one in read.relations if not _is_ours(one, columns))}
    )
    return dataclasses.replace(example, triples=kept, columns=read), texts[-1] if texts else None


def check_corrections(examples: Sequence[Example], columns: Columns | None) -> None:
    """Raise `InputError` unless some example has a text, in a column of its own or in ours."""
    if not any(split_off_ours(example, columns)[1] for example in examples):
        with_references(examples, "learn from")


def _is_ours(relation: str, columns: Columns | None) -> bool:
    return bool(columns and relation not in columns.relations and _ADDED.fullmatch(relation))

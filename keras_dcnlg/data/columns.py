"""Find columns by name: those that settings mean, those that several tables share, and the ignored ones."""

import dataclasses
import difflib
from collections.abc import Iterable, Sequence
from typing import Any

from keras_dcnlg.config.sections import Columns, DecodingConfig
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.origins import BadRowError
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.values.keys import column_key, relation_name

MISSPELT = 0.8  # An unknown name that is this similar to a known one, by difflib's ratio, is taken for a typo.


def named_in_decoding(
    config: DecodingConfig, relations: Sequence[str], columns: Columns | None, allows_new: bool = False
) -> tuple[set[str], set[str]]:
    """Return the relations that `require` and `verbatim` name, as the data spells them. The subject column counts too.

    With `allows_new`, `require` may name a column that training lacked, unless that looks like a misspelling.
    """
    known = [*relations, *(filter(None, (columns.subject, *columns.relations)) if columns else ())]
    keys = list(map(column_key, known))
    new = {
        name
        for name in config.require
        if allows_new and not difflib.get_close_matches(column_key(name), keys, 1, MISSPELT)
    }
    required = named_relations([name for name in config.require if name not in new], known, "--require")
    return required | set(map(relation_name, new)), named_relations(config.verbatim, [*known, *new], "--verbatim")


def named_relations(names: Iterable[str], known: Sequence[str], flag: str) -> set[str]:
    """Return those of `known` that the names mean. Raises `InputError`, naming the flag, for an unknown name."""
    found: set[str] = set()
    for name in names:
        if not (matches := {relation for relation in known if column_key(relation) == column_key(name)}):
            raise InputError(f"{flag}: the training data has no column or relation '{name}'. {suggest(name, known)}")
        found |= matches
    return found


def shared_columns(examples: Iterable[Example]) -> Columns | None:
    """Return how the tables behind these examples were read, unless there are none or their subject columns differ."""
    layouts = list({id(example.columns): example.columns for example in examples if example.columns}.values())
    if len({column_key(layout.subject or "") for layout in layouts}) != 1:
        return None
    lists = {
        field: tuple(dict.fromkeys(name for layout in layouts for name in getattr(layout, field)))
        for field in ("text", "ignore", "relations", "headers")
    }
    return Columns(subject=layouts[0].subject, **lists)


def without_ignored(example: Example, ignore: Sequence[str]) -> Example | BadRowError:
    """Return the example without the facts of the ignored columns or relations, or an error if it has no others."""
    ignored = set(map(column_key, ignore))
    triples = tuple(triple for triple in example.triples if column_key(triple.relation) not in ignored)
    if not triples:
        return BadRowError(example.place(0), "all its facts are ignored. Add another fact, or remove the input.")
    return example if triples == example.triples else dataclasses.replace(example, triples=triples)


def without_ignored_labels(example: Example) -> Example:
    """Return the example without an `id` or a `category` that came from an ignored column."""
    ignored = set(map(column_key, example.columns.ignore if example.columns else ()))
    blanks: dict[str, Any] = dict.fromkeys(ignored & {"id", "category"})
    return dataclasses.replace(example, **blanks) if blanks else example

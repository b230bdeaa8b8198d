"""The keys by which columns and facts are compared.

A *slot* is a value in one input that a text can mention. A *fact's key* is the same in every input that has the fact,
so wordings are learnt under it. It is a relation and a value, joined by `join_key`.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import regex

SPACES = r"[\t\n\f\r\p{Z}]+"
SEPARATORS = r"[\t\n\f\r\p{Z}_.\-]+"
# A column's key keeps a minus sign, and a separator between digits: "PM2.5" and "PM25" are different columns.
KEPT_SIGNS = ((r"(^|[\p{Z}_(])-([0-9])", r"\1−\2"), *[(f"([0-9]){SEPARATORS}([0-9])", r"\1·\2")] * 2)
CAMEL_CASE = r"\p{Ll}\p{Lu}"
FLAG = r"(?i)yes|no|true|false|y|n"
NAME = r'(?s)"?[\p{Lu}\p{Lo}].*'
SHARED, OWN = "v", "o"  # A slot is "v" and its value if triples share it, or else "o" and its triple's index.
CACHED_NAMES = 16_384  # Every row of a corpus repeats its columns' names.


@lru_cache(CACHED_NAMES)
def column_key(name: str) -> str:
    """Return a key that is equal for "Birth Year", "birth_year" and "birthYear"."""
    marked = name
    for pattern, rewrite in KEPT_SIGNS:
        marked = regex.sub(pattern, rewrite, marked)
    return regex.sub(SEPARATORS, "", marked).lower() or name


@lru_cache(CACHED_NAMES)
def relation_name(column: str) -> str:
    """Return the relation for a column: its name, in lower case unless it is in camelCase."""
    name = regex.sub(SPACES, " ", column).strip(" ")
    return name if regex.search(CAMEL_CASE, name) else name.lower()


def object_slots(triples: Sequence[tuple[str, str, str]], is_table: bool) -> list[str]:
    """Return the slot of each object.

    A named thing is one slot, however many triples have it. A cell, a number or a word such as "high" means nothing
    without its relation, so each gets its own slot. So does a name that one subject has under several relations: a
    birth and a death in the same town are two things to say.
    """
    subjects, pairs = {subject for subject, _, _ in triples}, Counter(triple[::2] for triple in triples)

    def is_shared(subject: str, value: str) -> bool:
        is_name = not is_table and bool(regex.fullmatch(NAME, value)) and not regex.fullmatch(FLAG, value)
        return value in subjects or (is_name and pairs[subject, value] == 1)

    return [
        SHARED + value if is_shared(subject, value) else f"{OWN}{index}"
        for index, (subject, _, value) in enumerate(triples)
    ]


def join_key(relation: Any, value: Any) -> Any:
    """Return the key of a fact, from strings or from tensors of them. A named thing has "" for its relation."""
    return relation + "\n" + value


def split_key(key: str) -> tuple[str, str]:
    """Return the relation and the value that `join_key` joined. A relation alone has the value ""."""
    relation, _, value = key.partition("\n")
    return relation, value


def fact_key(slot: str, relation: str, value: str) -> str:
    """Return the key of the fact in a slot. A named thing has the same key under every relation."""
    return join_key(relation.replace("\n", " ") if slot[0] == OWN else "", value)


def relation_of(fact: str) -> str:
    """Return the relation in a fact's key. A named thing has none, so its whole key is returned."""
    return split_key(fact)[0] or fact


def value_of(fact: str) -> str:
    return split_key(fact)[1]

"""The keys by which columns and facts are compared.

A slot is what one mention can say. A fact's key is what its wordings are learnt under.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import regex

# Patterns that both `regex` and TensorFlow's RE2 read alike.
SPACES = r"[\t\n\f\r\p{Z}]+"
SEPARATORS = r"[\t\n\f\r\p{Z}_.\-]+"
# A minus sign, and what parts two digits, belong to a name: "temp -5" is not "temp 5", nor is "PM2.5" "PM25".
KEPT_SIGNS = ((r"(^|[\p{Z}_(])-([0-9])", r"\1−\2"), *[(f"([0-9]){SEPARATORS}([0-9])", r"\1·\2")] * 2)
CAMEL_CASE = r"\p{Ll}\p{Lu}"
REMEMBERED_NAMES = 16_384  # Every row of a corpus repeats them.
# Patterns that both `regex` and TensorFlow's RE2 read alike.
FLAG = r"(?i)yes|no|true|false|y|n"
NAME = r'(?s)"?[\p{Lu}\p{Lo}].*'
SHARED, OWN = "v", "o"


@lru_cache(REMEMBERED_NAMES)
def column_key(name: str) -> str:
    """Return a key that is equal for "Birth Year", "birth_year" and "birthYear"."""
    marked = name
    for pattern, rewrite in KEPT_SIGNS:
        marked = regex.sub(pattern, rewrite, marked)
    return regex.sub(SEPARATORS, "", marked).lower() or name


@lru_cache(REMEMBERED_NAMES)
def relation_name(column: str) -> str:
    """Return the relation for a column: its name, in lower case unless case parts its words."""
    name = regex.sub(SPACES, " ", column).strip(" ")
    return name if regex.search(CAMEL_CASE, name) else name.lower()


def object_slots(triples: Sequence[tuple[str, str, str]], is_table: bool) -> list[str]:
    """Return the slot of each object.

    A named thing is one slot, however many triples have it. A cell, a number or a word such as "high" means
    nothing apart from its relation, so each has a slot of its own. So has a name that one subject has
    under several relations: a birth and a death in one town are two things to say.
    """
    subjects, pairs = {subject for subject, _, _ in triples}, Counter(triple[::2] for triple in triples)

    def is_shared(subject: str, value: str) -> bool:
        return value in subjects or (not is_table and _is_name(value) and pairs[subject, value] == 1)

    return [
        SHARED + value if is_shared(subject, value) else f"{OWN}{index}"
        for index, (subject, _, value) in enumerate(triples)
    ]


def relation_of(fact: str) -> str:
    """Return the relation in a fact's key. A named thing has none, and stands for itself."""
    return fact.partition("\n")[0] or fact


def value_of(fact: str) -> str:
    return fact.partition("\n")[2]


def _is_name(value: str) -> bool:
    return bool(regex.fullmatch(NAME, value)) and not regex.fullmatch(FLAG, value)


def fact_key(slot: str, relation: str, value: str) -> str:
    """Return the key of a value's wordings. A named thing has the same ones under every relation."""
    return (relation.replace("\n", " ") if slot[0] == OWN else "") + "\n" + value

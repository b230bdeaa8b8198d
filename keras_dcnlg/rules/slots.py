"""Slots and fact keys. A slot is what one mention can say; a fact key is what its wordings are learnt under."""

from collections import Counter
from collections.abc import Sequence

import regex

# Patterns that both `regex` and TensorFlow's RE2 read alike.
FLAG = r"(?i)yes|no|true|false|y|n"
NAME = r'(?s)"?[\p{Lu}\p{Lo}].*'
SHARED, OWN = "v", "o"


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

"""What a table's cells mean: each column's kind, and the facts that a row's cells stand for."""

from collections.abc import Iterable
from typing import Literal

import regex
from pydantic import BaseModel

Kind = Literal["flag", "category", "list", "number", "date", "name", "code", "text"]
YES, NO = "yes", "no"
NO_SUBJECT = "_:row"  # The subject of a row that has none. No text says it.
UNKNOWN_MARKERS = ("n/a", "#n/a", "n.a.", "null", "nan", "<na>", "unknown", "tbd", "-", "--", "–", "—", "?")

# Patterns that both `regex` and TensorFlow's RE2 read alike.
BRACKETED = r"(?s)\[.*\]"  # A list as Python or JSON prints it.
OUTER_BRACKETS = r"""^\[ *["']?|["']? *\]$"""
QUOTED_COMMA = r"""["']? *, *["']?"""
ITEM_MARK = "\ufffe"  # No character, so no cell has it.
BLANK_EDGES = r"^[\t\n\r\p{Z}]+|[\t\n\r\p{Z}]+$"


class Column(BaseModel, frozen=True):
    """How one column's cells are read."""

    kind: Kind
    separators: str = ""  # The characters between a list's items.
    # By lower-case spelling, the value that a cell or an item stands for; "" for one that means "unknown".
    spellings: dict[str, str] = {}
    is_closed: bool = False  # Whether its values recur so often that each one's wording can be learnt.
    lends_words: bool = False  # Whether texts take single words from its cells.


class Table(BaseModel, frozen=True):
    """How a table's rows become the facts that a model reads."""

    columns: dict[str, Column]  # By relation.
    has_subject: bool = True
    subject_relation: str = ""  # If texts seldom name the subject, it is a cell like the others, under this relation.

    def facts(self, triples: Iterable[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
        """Return a row's facts: lists as their items, each value in its usual spelling, and no unknown cell."""
        facts = []
        for subject, relation, cell in triples:
            cells = [(relation, cell)]
            if not self.has_subject:
                cells += [(self.subject_relation, subject)] if self.subject_relation and subject != NO_SUBJECT else []
                subject = NO_SUBJECT
            facts += [(subject, name, value) for name, one in cells for value in self.values(name, one)]
        return list(dict.fromkeys(facts))

    def values(self, relation: str, cell: str) -> list[str]:
        """Return the values that one cell stands for."""
        column = self.columns.get(relation, Column(kind="name"))
        items = split_items(cell, column.separators) if column.separators else [cell]
        spelt = (column.spellings.get(item.lower(), "" if item.lower() in UNKNOWN_MARKERS else item) for item in items)
        return list(filter(None, spelt))


def separator_pattern(separators: str) -> str:
    """Return a pattern for any one of these characters."""
    return "|".join(f"[{one}]" for one in separators)


def split_items(cell: str, separators: str) -> list[str]:
    """Return the items of a list that stands in one cell."""
    if regex.fullmatch(BRACKETED, cell):
        cell = regex.sub(QUOTED_COMMA, ITEM_MARK, regex.sub(OUTER_BRACKETS, "", cell))
    items = regex.sub(separator_pattern(separators), ITEM_MARK, cell).split(ITEM_MARK)
    return [item for one in items if (item := regex.sub(BLANK_EDGES, "", one))]

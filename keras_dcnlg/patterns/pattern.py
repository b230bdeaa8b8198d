"""A pattern, which is a sentence with slots and the conditions under which it is true, and a run's list of them."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

import regex
from pydantic import BaseModel

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.tokens import GLUE

Fact = tuple[str, str]  # A relation and a value. A pattern's conditions are facts too.
SUBJECT = "\n"  # The relation of the subject's slot. No column has this name.
NEW_RELATION, NEW_VALUE = "new relation", "new value"  # The slots of the patterns that suit any relation of triples.
EXPRESSION = ""  # The relation of a condition whose value is a test, such as "{won} > {lost}".
# The values of conditions that test a cell's shape or role. No cell starts with a line feed.
EMPTY, SENTENCE = "\nempty", "\nsentence"
PHRASE = "\nphrase"  # The cell has a preposition of its own.
NUMBER = "\nnumber"  # A value of triples that has no unit of its own.
STARTS = "\nstarts "  # Followed by the first words that will do, as in "to|for".
ROLE = "\nrole "  # Followed by the role that a grouped column has in the row.
NOT = "\nnot "  # Followed by any other value.
NUMBER_VALUE = r'"?[-+−]?[0-9][0-9.,]*"?'
SENTENCE_CELL = r"(?s).* .*\p{Ll}{4}\."  # With fewer letters, the stop may be that of "Inc.".


class Part(NamedTuple):
    """A word or a sign (`text`), a slot (`relation`), or the words that say one `value` of a relation (all three)."""

    text: str = ""  # As a token has it, with any `GLUE`.
    relation: str = ""
    value: str = ""
    format: str = ""  # A slot's, if it is not its column's usual one.
    shape: str = ""  # `PHRASE` or `STARTS`, if a slot is only for cells that begin in that way.

    @property
    def key(self) -> str:
        """What it is compared and counted by: a word in lower case, or a slot's fields in braces."""
        word = word_key(self.text)
        return f"{{{self.relation}:{self.value}:{self.format}{self.shape}}}{word}" if self.relation else word

    @property
    def says_fact(self) -> bool:
        return self.relation not in ("", SUBJECT)


Parts = tuple[Part, ...]


class Pattern(BaseModel, frozen=True):
    """One sentence, or in HTML as many as its tags span.

    Attributes:
        parts: Its words and slots. It fits a row in which all the slots are filled.
        when: The facts that the row must also have.
        opens: Whether it stands first in the references.
        is_thin: Whether so few references support its words that it is used last, and named in the review.
        rivals: Each of its words that references often replace, with the commonest replacement. The two are
            synonyms, or else they state a fact that the table lacks.
        merits: For each node of the hierarchy, its score: how well that node's references support its words.
        places: For each node, where in a text it stands, from 0 to 1.
        share: Of the training rows, those whose texts would use it. A rare pattern gives way to a common one.
        origin: Whether it was `learnt`, is the `plain` sentence for one fact, or was `written` by the user.
        implies: The relations that it says with no part of their own.
        excuses: The relations that a text with it need not say, such as the two scores behind a margin.
    """

    parts: Parts
    when: tuple[Fact, ...] = ()
    opens: bool = False
    is_thin: bool = False
    rivals: tuple[tuple[str, str], ...] = ()
    merits: tuple[float, ...] = (0.0,)
    places: tuple[float, ...] = (1.0,)
    share: float = 1.0
    origin: Literal["learnt", "plain", "written"] = "learnt"
    implies: tuple[str, ...] = ()
    excuses: tuple[str, ...] = ()

    @property
    def says(self) -> list[str]:
        return list(dict.fromkeys([*relations_of(self.parts), *self.implies]))

    @property
    def topics(self) -> list[str]:
        """What a text may say only once: its relations, or else the sentence itself, unless it is a learnt opening."""
        return self.says or [f"{SUBJECT}{self}"] * (not self.opens or self.origin == "written")

    @property
    def names_subject(self) -> bool:
        return any(part.relation == SUBJECT for part in self.parts)

    def __str__(self) -> str:
        def shown(part: Part) -> str:
            return part.text or f"{{{'subject' if part.relation == SUBJECT else part.relation}}}"

        return as_text(map(shown, self.parts))


class Patterns(BaseModel, frozen=True):
    """A run's learnt patterns, and what is needed to choose and fill them. It is stored as `patterns.json`.

    Attributes:
        patterns: The sentences.
        joints: For each column of lists, what stands between two items, before the last of many, and in a pair.
        by_rule: The columns whose cells are written as the values of triples are.
        lowered: For a column whose cells lose their first capital inside a sentence, the words that do.
        optional: For a column or one of its values, the nodes whose references often do without it.
        subjects: For each relation of triples that training had with only a few subjects, those.
        neighbours: For each relation of triples, the others that some subject in training had beside it.
    """

    patterns: list[Pattern] = []
    joints: dict[str, tuple[str, str, str]] = {}
    by_rule: list[str] = []
    lowered: dict[str, list[str]] = {}
    optional: dict[str, list[int]] = {}
    subjects: dict[str, list[str]] = {}
    neighbours: dict[str, list[str]] = {}


def word_key(token: str) -> str:
    """Return a token in lower case, without its `GLUE`."""
    return token.strip(GLUE).lower()


def relations_of(parts: Sequence[Part]) -> list[str]:
    """Return the relations that the parts say, in order."""
    return list(dict.fromkeys(part.relation for part in parts if part.says_fact))


def joined(tokens: Iterable[str]) -> str:
    """Return several tokens as one token, which keeps any `GLUE` at its two edges."""
    spaced = "".join(" " * (not (a.endswith(GLUE) or b.startswith(GLUE))) + b for a, b in pairwise([GLUE, *tokens]))
    inner = spaced.replace(GLUE, "")
    return GLUE * spaced.startswith(GLUE) + inner + GLUE * spaced.endswith(GLUE)


def as_text(tokens: Iterable[str]) -> str:
    """Return the running text of some tokens."""
    return joined(tokens).strip(GLUE)


@cache
def shape_regex(shape: str, language: Language) -> str | None:
    """Return what a cell of this shape matches, or `None` for a condition's value that is no shape."""
    if shape == PHRASE:
        return "|".join(f"(?:{rule.pattern})" for rule in language.contractions if not rule.written) or r"[^\s\S]"
    if shape.startswith(STARTS):
        return f"(?is)({'|'.join(map(re.escape, shape.removeprefix(STARTS).split('|')))})( .*)?"
    return {SENTENCE: SENTENCE_CELL, NUMBER: NUMBER_VALUE}.get(shape)


def has_shape(cell: str, shape: str, language: Language) -> bool:
    return bool(regex.fullmatch(shape_regex(shape, language) or "", cell))

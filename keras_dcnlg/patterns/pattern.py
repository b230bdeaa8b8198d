"""A sentence with slots and the conditions under which it is true, and a run's list of them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel

from keras_dcnlg.language.base import Language
from keras_dcnlg.rules.tokens import GLUE

SUBJECT = "\n"  # As a part's relation. No column has this name.
# As a fact's value, each is a condition on the shape of its cell. No value starts with a line feed.
EMPTY, PHRASE, SENTENCE = "\nempty", "\nphrase", "\nsentence"
SENTENCE_CELL = r"(?s).* .*\p{Ll}{4}\."  # With fewer letters, the stop may be that of "Inc.".
Fact = tuple[str, str]  # A relation and a value.


class Part(NamedTuple):
    """A word or a sign; a slot for a `relation`'s value; or, with both, the words that say one `value`."""

    text: str = ""  # As a token has it, with any `GLUE`.
    relation: str = ""
    value: str = ""
    format: int = 0  # Which of its column's formats a slot has.
    is_phrase: bool = False  # Whether a slot's cell brings a preposition of its own.

    @property
    def key(self) -> str:
        """What it is counted as."""
        word = self.text.strip(GLUE).lower()
        return (
            f"{{{self.relation}:{self.value}:{self.format}{PHRASE * self.is_phrase}}}{word}" if self.relation else word
        )


Parts = tuple[Part, ...]


class Pattern(BaseModel, frozen=True):
    """One sentence, or in HTML as many as its tags span.

    Attributes:
        parts: Its words and slots. It fits a row in which all the slots are filled.
        when: The facts that the row must also have.
        opens: Whether it stands first in a text. The others never do.
        is_thin: Whether so few rows bear its words out that it is used last, and named in the review.
        merits: For each node of the hierarchy, how well its references bear the words out.
        places: For each node, where in a text it stands, from 0 to 1.
    """

    parts: Parts
    when: tuple[Fact, ...] = ()
    opens: bool = False
    is_thin: bool = False
    merits: tuple[float, ...] = ()
    places: tuple[float, ...] = ()

    @property
    def says(self) -> list[str]:
        return relations_of(self.parts)

    @property
    def topics(self) -> list[str]:
        """What a text may have only once: its relations, or else the sentence itself, unless it is the opening one."""
        return self.says or [str(self)] * (not self.opens)

    def __str__(self) -> str:
        def shown(part: Part) -> str:
            return part.text or f"{{{'subject' if part.relation == SUBJECT else part.relation}}}"

        return joined(list(map(shown, self.parts))).strip(GLUE)


class Patterns(BaseModel, frozen=True):
    """All that a run's texts are chosen from.

    Attributes:
        patterns: The sentences.
        joints: For each column of lists, what stands between two items, before the last of many, and in a pair.
    """

    patterns: list[Pattern]
    joints: dict[str, tuple[str, str, str]] = {}


def relations_of(parts: Sequence[Part]) -> list[str]:
    """Return the relations that the parts say, in order."""
    return list(dict.fromkeys(part.relation for part in parts if part.relation not in ("", SUBJECT)))


def joined(tokens: Sequence[str]) -> str:
    """Return tokens as one, which has any `GLUE` of theirs at its edges."""
    spaced = "".join(" " * (not (a.endswith(GLUE) or b.startswith(GLUE))) + b for a, b in pairwise([GLUE, *tokens]))
    inner = spaced.replace(GLUE, "")
    return GLUE * spaced.startswith(GLUE) + inner + GLUE * spaced.endswith(GLUE)


def shape_patterns(language: Language) -> dict[str, str]:
    """Return what a cell matches if it is a phrase with a preposition of its own, or a sentence."""
    phrases = "|".join(f"(?:{rule.pattern})" for rule in language.contractions if not rule.written)
    return {PHRASE: phrases or r"[^\s\S]", SENTENCE: SENTENCE_CELL}

"""The reasons to doubt a text, and the classes by which the checker predicts them."""

from typing import NamedTuple

from keras_dcnlg.data.requests import unescape
from keras_dcnlg.facts.parsing import NOTHING_TO_SAY

SAID, MISSING, CONTRADICTED, WRONG_RELATION, WRONG_SUBJECT = range(5)
FACT_REASONS = ("", "missing", "contradicted", "wrong relation", "wrong subject")
FINE, UNSUPPORTED, REPEATED, BROKEN = range(4)
WORD_REASONS = ("", "unsupported", "repeated", "broken sentence")
TRUNCATED, EMPTY, NO_ROOM, TOTAL = "truncated", "empty", "no room", "total"
WITHHELD_REASONS = ("", "unformatted", "undefined", "")  # By a fact's `withheld`.
THIN, UNLIKE = "thin pattern", "unlike its reference"  # Only the verdict has the second.
NEW_RELATION = "new relation"  # A notice, and no fault.
NO_LABEL = -1

_EXPLANATIONS = {
    "missing": "the text does not say {fact}",
    "contradicted": "the text says otherwise than {fact}",
    "wrong relation": 'the text has "{value}", but not as the {relation}',
    "wrong subject": "the text says {fact} of something else",
    "unsupported": 'no fact supports "{value}"',
    "repeated": 'the text repeats "{value}"',
    "broken sentence": 'a sentence is broken near "{value}"',
    "unformatted": "the column's format cannot take {fact}, so it is given as it is or left out",
    "undefined": "the {relation} cannot be worked out for this row, or training had no such case",
    NO_ROOM: "the limit on words leaves no room for {fact}",
    NEW_RELATION: "no fault was found in {fact}, but training had no such relation",
    THIN: 'too few training rows bear out the pattern "{value}"',
    UNLIKE: 'the reference has another word or order at "{value}"',
    TRUNCATED: "the text hit the length limit",
    EMPTY: NOTHING_TO_SAY,
    TOTAL: "the row seems to sum up those above it, so it gets no text",
}


class Doubt(NamedTuple):
    """One entry of a review. `str` gives it as a sentence.

    Attributes:
        reason: For a fact, `missing`, `contradicted`, `wrong relation`, `wrong subject`, `unformatted`,
            `undefined`, `no room` or the notice `new relation`. For the text's own words, `unsupported`, `repeated`,
            `broken sentence`, `thin pattern`, `truncated` or `empty`. For a totals row, `total`.
        relation: The fact's relation. It is empty for the text's own words, and for a subject that is missing.
        value: The fact's value, or the words in doubt.
    """

    reason: str
    relation: str
    value: str

    @property
    def is_fault(self) -> bool:
        """Whether it counts against the text. Only the notice `new relation` does not."""
        return self.reason != NEW_RELATION

    def __str__(self) -> str:
        value = self.value.strip('"')
        fact = f'{self.relation} = "{value}"' if self.relation else f'"{value}"'
        return _EXPLANATIONS[self.reason].format(fact=fact, relation=self.relation, value=value)


def read_review(lines: str) -> tuple[Doubt, ...]:
    """Parse the graph's `review`, which has one `reason | relation | value` a line."""
    return tuple(Doubt(*map(unescape, line.split(" | "))) for line in lines.split("\n") if line)

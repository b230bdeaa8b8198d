"""The list of patterns that a person reads and approves."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import regex
import tomli_w

from keras_dcnlg.config.wording import Wording, WrittenPattern
from keras_dcnlg.display.tables import Listing
from keras_dcnlg.patterns.in_force import Entry
from keras_dcnlg.values.expressions import SLOT

PROPOSED = "The pretrained root proposed it, and no training text has its relation."
_IN_WORDS = {"<=": "is at most", ">=": "is at least", "!=": "is not", "<": "is below", ">": "is above", "=": "is"}
_SIGN = regex.compile(r"""\{[^{}]*\}(*SKIP)(*F)|"[^"]*"(*SKIP)(*F)|[<>!]=|[<>=]""")


class Listed(NamedTuple):
    """One pattern, with what a reader needs to judge it.

    Attributes:
        pattern: Its `text`, `when` and `status`, as a wording file has them.
        meaning: Its conditions in plain words.
        share: Of the rows, those whose texts use it.
        example: A sentence that it wrote.
        doubt: Why it may be false or clumsy, if there is a reason.
    """

    pattern: WrittenPattern
    meaning: str
    share: float
    example: str
    doubt: str

    def cells(self) -> dict[str, str]:
        """Return the cells of its row in a table."""
        notes = {"meaning": self.meaning, "share": f"{self.share:.1%}", "example": self.example, "doubt": self.doubt}
        return {"status": self.pattern.status, "text": self.pattern.text} | notes


class PatternList(Listing):
    """`Listed` patterns. Those in use come first: the doubtful ones, and then the most used."""

    def approved(self) -> Wording:
        """Return rules that approve every one of them that is not rejected."""
        patterns = (one.pattern for one in self if one.pattern.status != "rejected")
        return Wording(patterns=tuple(one.model_copy(update={"status": "approved"}) for one in patterns))

    def as_toml(self) -> str:
        """Return them as the end of a wording file."""
        return "".join(f"\n[[patterns]]\n{tomli_w.dumps(_keys(one))}" for one in self)


def list_patterns(
    entries: Sequence[Entry],
    texts: Sequence[Iterable[tuple[WrittenPattern, str]]],
    only_used: bool,
    proposed: Collection[WrittenPattern] = (),
) -> PatternList:
    """Return the patterns in force, given each of some rows' patterns with the sentence that it wrote."""
    uses, examples = Counter[WrittenPattern](), dict[WrittenPattern, str]()
    for sentences in map(dict, texts):
        uses.update(sentences.keys())
        examples = sentences | examples
    listed = [
        Listed(
            one.written,
            in_plain_words(one.written),
            uses[one.written] / max(len(texts), 1),
            examples.get(one.written, ""),
            PROPOSED if one.written in proposed else _doubt(one),
        )
        for one in entries
        if uses[one.written] or not only_used
    ]
    return PatternList(sorted(listed, key=lambda one: (not one.share, not one.doubt, -one.share)))


def in_plain_words(pattern: WrittenPattern) -> str:
    tests = (SLOT.sub(r"\1", _SIGN.sub(lambda sign: _IN_WORDS[sign[0]], test)) for test in pattern.when)
    return f"when {' and '.join(tests)}" if pattern.when else "whenever its cells are filled"


def _doubt(entry: Entry) -> str:
    if entry.written.status != "learnt" or not entry.patterns:
        return ""
    pattern = entry.patterns[0]
    doubts = [
        f'"{word}" takes turns with "{rival}", and no column tells which is true.' for word, rival in pattern.rivals
    ]
    doubts += ["Few training rows bear it out."] * pattern.is_thin
    doubts += ["It is a plain sentence, as the training texts have no sound one."] * (pattern.origin == "plain")
    return " ".join(doubts)


def _keys(listed: Listed) -> dict[str, object]:
    pattern = listed.pattern
    keys = pattern.model_dump(exclude_none=True, exclude=set() if needs_says(pattern) else {"says"})
    notes = {
        "meaning": listed.meaning,
        "share": round(listed.share, 3),
        "example": listed.example,
        "doubt": listed.doubt,
    }
    return keys | {name: note for name, note in notes.items() if note != ""}


def needs_says(pattern: WrittenPattern) -> bool:
    """Return whether a pattern could be read as saying other facts than it does."""
    return bool(pattern.says) or (pattern.says is not None and bool(pattern.when))

"""What `generate` returns, and how many of those results the approved patterns serve."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from keras_dcnlg.checking.reasons import Doubt, read_review
from keras_dcnlg.config.wording import WrittenPattern
from keras_dcnlg.data import Example, values_of
from keras_dcnlg.data.requests import unescape
from keras_dcnlg.display import Listing, marked
from keras_dcnlg.errors import InputError
from keras_dcnlg.facts.parsing import NOTHING_TO_SAY
from keras_dcnlg.finishing.joining import BETWEEN_VALUES

SUGGESTED_PATTERNS = 3  # How many `Approvals` suggests.


class Span(NamedTuple):
    """`text[start:end]` says the input's `value`."""

    start: int
    end: int
    value: str


@dataclasses.dataclass(frozen=True)
class Generation:
    """The text for one input.

    Attributes:
        id: The input's id, if it had one.
        text: The text, cased and punctuated.
        expert: The path of the node that wrote it, such as `"1.17"` or `"root"`.
        score: The mean log-probability of the tokens that the model wrote.
        missing: The input's values that the text says neither as they are nor in words that the run has learnt.
        truncated: Whether it hit the length limit.
        fallback: Whether a plain sentence, or after a network's text a pattern, was added for a fact.
        spans: The characters that came from each value.
        alternatives: With `n_best`, the other texts, best first.
        review: Each reason to doubt the text, as a `Doubt`.
        approved: Whether every sentence is from a pattern that the wording file approves.
        patterns: The pattern of each sentence that no network wrote. Such sentences come after a network's.
        starts: The character at which each of those sentences starts.
        unapproved: The patterns that this input would use without `approved=True`, and that are not yet approved.
    """

    id: str | None
    text: str
    expert: str
    score: float
    missing: tuple[str, ...]
    truncated: bool
    fallback: bool = False
    spans: tuple[Span, ...] = ()
    alternatives: tuple["Generation", ...] = ()
    review: tuple[Doubt, ...] = ()
    approved: bool = False
    patterns: tuple[WrittenPattern, ...] = ()
    starts: tuple[int, ...] = ()
    unapproved: tuple[WrittenPattern, ...] = ()

    @property
    def faults(self) -> tuple[Doubt, ...]:
        """The `review` without its notices of new relations. It is empty if the text passes the check."""
        return tuple(doubt for doubt in self.review if doubt.is_fault)

    @property
    def sentences(self) -> list[str]:
        """The part of the text that each of its `patterns` wrote."""
        return [self.text[start:end].strip() for start, end in pairwise([*self.starts, len(self.text)])]

    def as_dict(self) -> dict[str, Any]:
        """Return the fields that `generate --json` prints, but for `id` and `alternatives`."""
        left_out = ("id", "alternatives", "starts", "unapproved")
        return {name: value for name, value in vars(self).items() if name not in left_out} | {
            "spans": [span._asdict() for span in self.spans],
            "review": [doubt._asdict() for doubt in self.review],
            "patterns": [
                pattern.model_dump(include={"text", "when"}) | {"start": start}
                for pattern, start in zip(self.patterns, self.starts, strict=True)
            ],
        }

    def cells(self) -> dict[str, str]:
        """Return the cells of its row in a notebook's table."""
        return {
            "id": self.id or "",
            "text": marked(self.text, self.spans),
            "alternatives": "\n".join(other.text for other in self.alternatives),
            "expert": self.expert,
            "score": f"{self.score:.2f}",
            "missing": "\n".join(self.missing),
            "review": "\n".join(map(str, self.review)),
            "notes": ", ".join(name for name in ("truncated", "fallback", "approved") if getattr(self, name)),
        }

    def added_cells(self) -> list[str]:
        """Return what is added to its input's row: the text, the review and any alternatives."""
        return [self.text, "\n".join(map(str, self.review)), *(other.text for other in self.alternatives)]

    def _repr_html_(self) -> str:
        return Listing([self])._repr_html_()


def read_results(
    examples: Sequence[Example], columns: Mapping[str, np.ndarray], patterns: Sequence[WrittenPattern]
) -> Iterator[list[Generation]]:
    """Yield each example's texts, from the outputs of the inference function."""
    for row, example in enumerate(examples):
        error = columns["error"][row].decode()
        if error and error != NOTHING_TO_SAY:  # One such row must not cost a table its other texts.
            raise InputError(f"{example.place(row)}: {error}")
        yield [_generation(example, columns, row, rank, patterns) for rank in range(columns["text"].shape[1])]


def _generation(
    example: Example, columns: Mapping[str, np.ndarray], row: int, rank: int, patterns: Sequence[WrittenPattern]
) -> Generation:
    missing = [value.decode() for value in columns["missing_values"][row, rank].split(BETWEEN_VALUES) if value]
    input_order = {value: place for place, value in enumerate(values_of(example.triples) if missing else ())}
    spans = (line.split(" | ", 2) for line in columns["spans"][row, rank].decode().split("\n") if line)
    sentences = list(map(int, columns["patterns"][row, rank].split()))  # A pattern's number, its start, and so on.
    return Generation(
        example.id,
        columns["text"][row, rank].decode(),
        columns["expert"][row].decode(),
        float(columns["score"][row, rank]),
        tuple(sorted(missing, key=lambda value: input_order.get(value, len(input_order)))),
        bool(columns["truncated"][row, rank]),
        bool(columns["fallback"][row, rank]),
        tuple(Span(int(start), int(end), unescape(value)) for start, end, value in spans),
        review=read_review(columns["review"][row, rank].decode()),
        approved=bool(columns["approved"][row, rank]),
        patterns=tuple(patterns[number] for number in sentences[::2]),
        starts=tuple(sentences[1::2]),
        unapproved=tuple(patterns[int(number)] for number in columns["unapproved"][row, rank].split()),
    )


class Approvals:
    """Counts the rows that approved patterns serve. `str` gives their share, and which patterns to approve next."""

    def __init__(self) -> None:
        self._lacking = Counter[frozenset[WrittenPattern]]()  # Rows, by the unapproved patterns that they need.

    def count(self, result: Generation) -> None:
        if result.patterns or result.unapproved:
            self._lacking[frozenset(result.unapproved)] += 1

    def __str__(self) -> str:
        rows, served, added = self._lacking.total(), self._lacking[frozenset()], set[WrittenPattern]()
        lines = [f"{served:,} of {rows:,} rows ({served / max(rows, 1):.0%}) need only approved patterns."]
        for _ in range(SUGGESTED_PATTERNS):
            gains = Counter[WrittenPattern]()
            for patterns, count in self._lacking.items():
                for pattern in sorted(left := patterns - added, key=str):  # A row is shared among those it lacks.
                    gains[pattern] += count / len(left)  # type: ignore[assignment]
            for pattern, _ in gains.most_common(1):
                added.add(pattern)
                share = sum(count for patterns, count in self._lacking.items() if patterns <= added) / rows
                lines.append(f"  {share:.0%} if you also approve: {' '.join(str(pattern).split())}")
        return "\n".join(lines)

"""Learn the words that texts use only when a number has a sign, lies in a range, or is greater than another.

Each such division of the rows becomes a fact, whose cases those words say. A model can then write them for no other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import ROUND_FLOOR, Decimal
from itertools import combinations, compress, pairwise
from typing import NamedTuple

import numpy as np

from keras_dcnlg.analysis.alignment.slots import is_joined
from keras_dcnlg.analysis.alignment.words import find_words
from keras_dcnlg.analysis.columns.evidence import (
    LEAST_USES,
    MOSTLY,
    PURE,
    Evidence,
    Finding,
    is_free,
    needed_significance,
    significances,
)
from keras_dcnlg.analysis.phrases import NOVEL
from keras_dcnlg.analysis.relations import RECURRING
from keras_dcnlg.analysis.significance import SIGNIFICANT
from keras_dcnlg.values.cells import Column
from keras_dcnlg.values.derived import Derived, comparison_cases
from keras_dcnlg.values.keys import column_key

MOST_CUTS = 5  # The limits between one column's ranges.
MOST_CUES = 600  # For speed, only the commonest words and pairs are tried.
COVERED = 0.7  # A division is kept if, for one of its cases, this share of the texts has one of its words.
Cue = tuple[str, ...]  # The keys of one word, or of two.


class Division(NamedTuple):
    """A way to sort the rows into cases, such as `a < b`, `a = b` and `a > b`."""

    name: str
    cases: dict[str, list[str]]  # As in `Derived`.
    outcomes: np.ndarray  # The index of each row's case, or -1.
    ranged: str = ""  # If the cases are ranges, the relation.

    @property
    def seen_cases(self) -> dict[str, list[str]]:
        """The cases that some row has."""
        return {case: tests for index, (case, tests) in enumerate(self.cases.items()) if index in self.outcomes}


def by_comparison(first: str, second: str | None, difference: np.ndarray) -> Division:
    """Return the division by how two relations compare, or with no `second` by the sign of the first."""
    cases = comparison_cases(first, second, "<=>")
    outcomes = np.where(np.isnan(difference), -1, np.sign(difference) + 1).astype(int)
    return Division(f"sign of {first}" if second is None else f"{first} against {second}", cases, outcomes)


def by_ranges(name: str, values: np.ndarray, uses: np.ndarray, needed: float) -> Division | None:
    """Split a column into ranges with words of their own, such as "cold" and "hot". `uses` is `Cues.uses`."""
    order = np.argsort(values)[: np.isfinite(values).sum()]
    ordered, cuts, spans = values[order], list[Decimal](), [(0, len(order))]
    while spans and len(cuts) < MOST_CUTS:
        start, stop = spans.pop(0)
        if cut := _best_cut(ordered[start:stop], uses[order[start:stop]], needed):
            cuts.append(_roundest(ordered[start + cut - 1], ordered[start + cut]))
            spans += [(start, start + cut), (start + cut, stop)]
    if not cuts:
        return None
    cases = {}
    for low, high in pairwise([None, *sorted(cuts), None]):
        tests = [f"{{{name}}} {sign} {limit:f}" for sign, limit in ((">=", low), ("<", high)) if limit is not None]
        cases[" and ".join(tests).replace(f"{{{name}}}", name)] = tests
    outcomes = np.where(np.isnan(values), -1, np.searchsorted(np.array(sorted(cuts), float), values, side="right"))
    return Division(f"range of {name}", cases, outcomes, name)


def _best_cut(ordered: np.ndarray, uses: np.ndarray, needed: float) -> int:
    """Return the index at which to cut sorted values so that words fall on one side of it; 0 if none does."""
    uses = uses[:, uses.sum(axis=0) >= LEAST_USES]
    # No cut sets a single value apart, as that has its own wordings. None follows 1, which would find the singular.
    places = 1 + np.flatnonzero((ordered[:-1] < ordered[1:]) & (ordered[:-1] != 1))
    places = places[(ordered[places - 1] > ordered[0]) & (ordered[places] < ordered[-1])] if len(places) else places
    if not len(places) or not uses.shape[1]:
        return 0
    below, totals, gains = np.cumsum(uses, axis=0)[places - 1], uses.sum(axis=0), np.zeros(len(places))
    for counts, sizes in ((below, places), (totals - below, len(ordered) - places)):
        cut, word = np.nonzero(counts >= PURE * totals)
        scores = significances(counts[cut, word], totals[word], sizes[cut], len(ordered))
        gains += np.bincount(cut, scores * (scores >= needed), len(places))
    return int(places[gains.argmax()]) if gains.max() else 0


def _roundest(low: float, high: float) -> Decimal:
    """Return the number with the fewest digits that is above `low` and at most `high`."""
    below, above = Decimal(repr(float(low))), Decimal(repr(float(high)))
    places = range(max(below.adjusted(), above.adjusted()) + 1, -20, -1)
    rounded = (above.quantize(Decimal(1).scaleb(place), ROUND_FLOOR) for place in places)
    return next(limit for limit in rounded if limit > below) + 0  # Adding 0 turns -0 into 0.


class Cues:
    """The commonest words and pairs of words outside the mentions. Any of them may say a case.

    Attributes:
        uses: `[rows, cues]`: whether each text has each cue.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._spans = [dict(_cues_in(*row)) for row in zip(evidence.texts, evidence.mentioned(), strict=True)]
        counts = Counter(cue for spans in self._spans for cue in spans).most_common(MOST_CUES)
        self.cues = [cue for cue, count in counts if count >= LEAST_USES]
        self.uses = np.array([[cue in spans for cue in self.cues] for spans in self._spans], "float32")

    def spelling(self, index: int) -> str:
        """Return a cue as the texts write it: without a capital, unless it always has one."""
        rows = np.flatnonzero(self.uses[:, index])
        return max(self._evidence.texts[row][slice(*self._spans[row][self.cues[index]])] for row in rows)

    def example(self, index: int, row: int) -> str:
        return self._evidence.example(row, *self._spans[row][self.cues[index]])


def _cues_in(text: str, taken: list[tuple[int, int]]) -> Iterator[tuple[Cue, tuple[int, int]]]:
    words = find_words(text)
    free = [word.key.isalpha() and is_free(word.start, word.end, taken) for word in words]
    yield from (((word.key,), (word.start, word.end)) for word in compress(words, free))
    for index, (first, second) in enumerate(pairwise(words), 1):
        if free[index - 1] and free[index] and is_joined(text, words, index):
            yield (first.key, second.key), (first.start, second.end)


def learn_conditions(evidence: Evidence, numbers: dict[str, np.ndarray]) -> None:
    """Add the divisions of these columns whose cases the texts say in words of their own."""
    cues = Cues(evidence)
    if not cues.cues:
        return
    pairs = combinations([name for name in numbers if name not in evidence.table.derived], 2)
    divisions = [by_comparison(first, second, numbers[first] - numbers[second]) for first, second in pairs]
    signed = [name for name, values in numbers.items() if (values < 0).any() or (values == 0).sum() >= RECURRING]
    divisions += [by_comparison(name, None, numbers[name]) for name in signed]
    needed = needed_significance((len(divisions) + len(numbers) * len(evidence.rows)) * len(cues.cues))
    divisions += filter(None, (by_ranges(name, values, cues.uses, needed) for name, values in numbers.items()))
    added, taken = {}, set(map(column_key, evidence.table.columns))
    for division, indices in _with_their_cues(divisions, cues, _rival_scores(evidence, cues)):
        if division.ranged:  # Cut again, without the words that another division explains better.
            division = by_ranges(division.ranged, numbers[division.ranged], cues.uses[:, indices], needed) or division
        if column_key(division.name) not in taken and (condition := _condition(evidence, division, cues, indices)):
            added[division.name] = condition
    evidence.add(added, Column(kind="name"))


def _scores(division: Division, uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how significantly each cue keeps to some of the cases, and `[cases, cues]`: which cases those are."""
    members = (division.outcomes == np.arange(len(division.cases))[:, None]).astype("float32")
    counts, sizes = members @ uses, members.sum(axis=1)
    totals = counts.sum(axis=0)
    is_used_in = counts > (1 - PURE) * totals
    scores = significances((counts * is_used_in).sum(axis=0), totals, sizes @ is_used_in, sizes.sum())
    return scores * (totals >= MOSTLY * uses.sum(axis=0)), is_used_in


def _rival_scores(evidence: Evidence, cues: Cues) -> np.ndarray:
    """Return how well a category, or the mere presence of a cell, explains each cue."""
    columns, rows = evidence.table.columns, defaultdict[tuple[str, str], list[int]](list)
    for row, alignment in enumerate(evidence.alignments):
        keys = {(name, value) for _, name, value in alignment.triples if name in columns and columns[name].is_closed}
        for key in keys | {(name, "") for _, name, _ in alignment.triples}:
            rows[key].append(row)
    totals, count = cues.uses.sum(axis=0), len(evidence.rows)
    return np.max([significances(cues.uses[some].sum(0), totals, len(some), count) for some in rows.values()], axis=0)


def _with_their_cues(divisions: list[Division], cues: Cues, rivals: np.ndarray) -> Iterator[tuple[Division, list[int]]]:
    """Yield each division that is beyond chance, with the cues that nothing explains better, the surest first."""
    if not divisions:
        return
    # A range's limits were chosen to fit the texts, so its scores pay for one trial in each row.
    fitted = needed_significance(len(cues.uses)) - SIGNIFICANT
    scores = np.array([_scores(division, cues.uses)[0] - fitted * bool(division.ranged) for division in divisions])
    best, winners = scores.max(axis=0), scores.argmax(axis=0)
    # The rivals are judged on all rows, so a division is also credited with the presence of its cells.
    filled = np.array([division.outcomes >= 0 for division in divisions], "float32")[winners]
    rivals = rivals - significances((filled.T * cues.uses).sum(0), cues.uses.sum(0), filled.sum(1), len(cues.uses))
    for winner in sorted(set(winners[(best >= needed_significance(scores.size)) & (best > rivals)].tolist())):
        indices = np.flatnonzero((winners == winner) & (best >= SIGNIFICANT) & (best > rivals)).tolist()
        won = {cues.cues[index]: index for index in indices}
        # On equal scores, "below zero" beats "zero", which beats "degrees below"; and "lost" beats "to".
        ranks = {
            index: (-round(best[index], 3), -len(cue) * all((word,) in won for word in cue), -len("".join(cue)))
            for cue, index in won.items()
        }
        yield divisions[winner], sorted(indices, key=ranks.__getitem__)


def _condition(evidence: Evidence, division: Division, cues: Cues, indices: list[int]) -> Derived | None:
    """Return a division as a condition with its wordings, unless they are too rare. A text counts for one cue only."""
    is_used_in, wordings, cases, findings = _scores(division, cues.uses)[1], dict[str, list[str]](), {}, []
    shares = []  # For each case with words, the share of its texts that have them.
    for outcome, (case, tests) in enumerate(division.cases.items()):
        rows = division.outcomes == outcome
        left = rows.copy()
        for cue in indices:
            used = (cues.uses[:, cue] > 0) & rows
            if is_used_in[outcome, cue] and (used & left).sum() >= max(2, NOVEL * used.sum()):
                wordings.setdefault(case, []).append(spelling := cues.spelling(cue))
                example = cues.example(cue, int((used & left).argmax()))
                findings.append(Finding(f"'{spelling}' when {case}", int(used.sum()), int(rows.sum()), example))
                left &= ~used
        shares += [1 - left.sum() / rows.sum()] if case in wordings else []
        if case in wordings or rows.sum() > LEAST_USES:
            cases[case] = tests
    if max(shares, default=0) < COVERED:
        return None
    evidence.findings += findings
    return Derived(cases=cases, wordings=wordings, is_required=not division.ranged or bool(min(shares) >= MOSTLY))

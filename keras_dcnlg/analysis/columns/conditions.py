"""Learn the words that texts use only when a number has a sign, lies in a range, or is greater than another.

Each such division of the rows becomes a fact, whose cases those words say. A model can then write them for no other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import ROUND_FLOOR, Decimal
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from keras_dcnlg.analysis.alignment.slots import is_joined, with_paraphrases
from keras_dcnlg.analysis.alignment.tokens import tokenise
from keras_dcnlg.analysis.alignment.words import find_words
from keras_dcnlg.analysis.columns.dates import is_free
from keras_dcnlg.analysis.columns.evidence import (
    LEAST_USES,
    MOST_COMPARED,
    Evidence,
    Finding,
    needed_significance,
    significances,
)
from keras_dcnlg.analysis.relations import RECURRING
from keras_dcnlg.analysis.significance import SIGNIFICANT
from keras_dcnlg.analysis.wordings import NOVEL
from keras_dcnlg.values.cells import Column
from keras_dcnlg.values.derived import Derived
from keras_dcnlg.values.expressions import DURATIONS, can_be_slot, parse_value
from keras_dcnlg.values.keys import column_key

PURE = 0.97  # The share of a word's uses that must be in its cases. The rest are slips.
MOST_CUTS = 5
MOST_CUES = 600
COVERED = 0.7  # A division needs a case of which so many texts have one of its words.
MOSTLY = 0.9
Cue = tuple[str, ...]  # The keys of one word, or of two.


class Division(NamedTuple):
    """Some cases with their conditions, and the index of each row's case, or -1."""

    name: str
    cases: dict[str, list[str]]
    outcomes: np.ndarray
    ranged: str = ""  # If the cases are ranges, the relation.


def by_comparison(first: str, second: str | None, difference: np.ndarray) -> Division:
    """Return the division by how two relations compare, or with no `second` by the sign of the first."""
    other = "0" if second is None else f"{{{second}}}"
    cases = {f"{first} {sign} {second or 0}": [f"{{{first}}} {sign} {other}"] for sign in "<=>"}
    outcomes = np.where(np.isnan(difference), -1, np.sign(difference) + 1).astype(int)
    return Division(f"sign of {first}" if second is None else f"{first} against {second}", cases, outcomes)


def comparisons(columns: dict[str, np.ndarray]) -> Iterator[Division]:
    for (first, one), (second, other) in combinations(columns.items(), 2):
        yield by_comparison(first, second, one - other)


def by_ranges(name: str, values: np.ndarray, uses: np.ndarray, needed: float) -> Division | None:
    """Return the ranges at whose ends words start or stop. `uses` is `[rows, words]`: whether a text has a word."""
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
    """Return the place that most significantly leaves words on one side of it, or 0."""
    uses = uses[:, uses.sum(axis=0) >= LEAST_USES]
    # One value alone has wordings of its own, and what sets 1 apart is the singular.
    places = 1 + np.flatnonzero((ordered[:-1] < ordered[1:]) & (ordered[:-1] != 1))
    places = places[(ordered[places - 1] > ordered[0]) & (ordered[places] < ordered[-1])] if len(places) else places
    if not len(places) or not uses.shape[1]:
        return 0
    below, totals, gains = np.cumsum(uses, axis=0)[places - 1], uses.sum(axis=0), np.zeros(len(places))
    for counts, sizes in ((below, places), (totals - below, len(ordered) - places)):
        at, word = np.nonzero(counts >= PURE * totals)
        scores = significances(counts[at, word], totals[word], sizes[at], len(ordered))
        gains += np.bincount(at, scores * (scores >= needed), len(places))
    return int(places[gains.argmax()]) if gains.max() else 0


def _roundest(low: float, high: float) -> Decimal:
    """Return the number with the fewest digits that is above `low` and at most `high`."""
    below, above = Decimal(repr(float(low))), Decimal(repr(float(high)))
    places = range(max(below.adjusted(), above.adjusted()) + 1, -20, -1)
    rounded = (above.quantize(Decimal(1).scaleb(place), ROUND_FLOOR) for place in places)
    return next(one for one in rounded if one > below) + 0


class Cues:
    """The commonest words and pairs of words outside the mentions.

    Attributes:
        uses: `[rows, cues]`: whether each text has each.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._spans = evidence, [dict(self._of_row(evidence, row)) for row in range(len(evidence.rows))]
        counts = Counter(cue for spans in self._spans for cue in spans).most_common(MOST_CUES)
        self.cues = [cue for cue, count in counts if count >= LEAST_USES]
        self.uses = np.array([[cue in spans for cue in self.cues] for spans in self._spans], "float32")

    def spelling(self, index: int) -> str:
        """Return a cue as the texts write it: without a capital, unless it always has one."""
        rows = np.flatnonzero(self.uses[:, index])
        return max(self._evidence.texts[row][slice(*self._spans[row][self.cues[index]])] for row in rows)

    def example(self, index: int, row: int) -> str:
        return self._evidence.around(row, *self._spans[row][self.cues[index]])

    @staticmethod
    def _of_row(evidence: Evidence, row: int) -> Iterator[tuple[Cue, tuple[int, int]]]:
        text, taken = evidence.texts[row], [mention[:2] for mention in evidence.alignments[row].mentions]
        words = find_words(text)
        free = [word.key.isalpha() and is_free(word.start, word.end, taken) for word in words]
        yield from (((word.key,), word[1:]) for word, is_own in zip(words, free, strict=True) if is_own)
        for at, (first, second) in enumerate(pairwise(words), 1):
            if free[at - 1] and free[at] and is_joined(text, words, at):
                yield (first.key, second.key), (first.start, second.end)


def learn_conditions(evidence: Evidence) -> None:
    """Add the divisions whose cases the texts say in words of their own."""
    cues, derived = Cues(evidence), evidence.table.derived
    values = {name: evidence.numbers(name) for name in filter(can_be_slot, evidence.names("number"))}
    values = dict(sorted(values.items(), key=lambda entry: -np.isfinite(entry[1]).sum())[:MOST_COMPARED])
    divisions = [*comparisons({name: own for name, own in values.items() if name not in derived})]
    signed = [name for name, own in values.items() if (own < 0).any() or (own == 0).sum() >= RECURRING]
    divisions += [by_comparison(name, None, values[name]) for name in signed]
    needed = needed_significance((len(divisions) + len(values) * len(evidence.rows)) * len(cues.cues))
    divisions += filter(None, (by_ranges(name, own, cues.uses, needed) for name, own in values.items() if cues.cues))
    added, taken = {}, set(map(column_key, evidence.table.columns))
    for division, own in _with_their_cues(divisions, cues, _rival_scores(evidence, cues)):
        if division.ranged:  # Words that have found a better reason may have set some of its limits.
            division = by_ranges(division.ranged, values[division.ranged], cues.uses[:, own], needed) or division
        if column_key(division.name) not in taken and (condition := _condition(evidence, division, cues, own)):
            added[division.name] = condition, Column(kind="name")
    evidence.add(added)
    _guard_signs(evidence, values)


def _scores(division: Division, uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how significantly each cue keeps to some of the cases, and `[cases, cues]`: which cases those are."""
    members = (division.outcomes == np.arange(len(division.cases))[:, None]).astype("float32")
    counts, sizes = members @ uses, members.sum(axis=1)
    totals = counts.sum(axis=0)
    is_own = counts > (1 - PURE) * totals
    scores = significances((counts * is_own).sum(axis=0), totals, sizes @ is_own, sizes.sum())
    return scores * (totals >= MOSTLY * uses.sum(axis=0)), is_own


def _rival_scores(evidence: Evidence, cues: Cues) -> np.ndarray:
    """Return how well a category, or the mere presence of a cell, explains each cue."""
    columns, rows = evidence.table.columns, defaultdict[tuple[str, str], list[int]](list)
    for row, alignment in enumerate(evidence.alignments):
        keys = {(name, value) for _, name, value in alignment.triples if name in columns and columns[name].is_closed}
        for key in keys | {(name, "") for _, name, _ in alignment.triples}:
            rows[key].append(row)
    totals, count = cues.uses.sum(axis=0), len(evidence.rows)
    return np.max([significances(cues.uses[own].sum(axis=0), totals, len(own), count) for own in rows.values()], axis=0)


def _with_their_cues(divisions: list[Division], cues: Cues, rivals: np.ndarray) -> Iterator[tuple[Division, list[int]]]:
    """Yield each division that is beyond chance, with the cues that nothing explains better, the surest first."""
    if not divisions or not cues.cues:
        return
    # A range's limits were chosen to fit, which is worth about this much.
    fitted = needed_significance(len(cues.uses)) - SIGNIFICANT
    scores = np.array([_scores(one, cues.uses)[0] - fitted * bool(one.ranged) for one in divisions])
    best, needed = scores.max(axis=0), needed_significance(scores.size)
    # The rivals are judged on all rows, so a division is also credited with the presence of its cells.
    filled = np.array([one.outcomes >= 0 for one in divisions], "float32")[scores.argmax(axis=0)]
    rivals = rivals - significances((filled.T * cues.uses).sum(0), cues.uses.sum(0), filled.sum(1), len(cues.uses))
    for index in sorted(set(scores.argmax(axis=0)[(best >= needed) & (best > rivals)].tolist())):
        own = np.flatnonzero((scores.argmax(axis=0) == index) & (best >= SIGNIFICANT) & (best > rivals)).tolist()
        words = {cues.cues[at] for at in own}

        def rank(at: int, words: set[Cue] = words) -> tuple[float, int, int]:
            # In the same texts, "below zero" beats "zero", which beats "degrees below"; and "lost" beats "to".
            cue = cues.cues[at]
            return -round(best[at], 3), -len(cue) * all((word,) in words for word in cue), -len("".join(cue))

        yield divisions[index], sorted(own, key=rank)


def _condition(evidence: Evidence, division: Division, cues: Cues, own: list[int]) -> Derived | None:
    """Return a division as a condition with its wordings, unless they are too rare. A text counts for one cue only."""
    is_own, wordings, cases, findings = _scores(division, cues.uses)[1], dict[str, list[str]](), {}, []
    shares = []  # For each case with words, the share of its texts that have them.
    for index, (case, tests) in enumerate(division.cases.items()):
        rows = division.outcomes == index
        left = rows.copy()
        for at in (at for at in own if is_own[index, at]):
            used = cues.uses[:, at] > 0
            if (used & left).sum() >= max(2, NOVEL * (used & rows).sum()):
                wordings.setdefault(case, []).append(spelling := cues.spelling(at))
                example = cues.example(at, int((used & left).argmax()))
                findings.append(
                    Finding(f"'{spelling}' when {case}", int((used & rows).sum()), int(rows.sum()), example)
                )
                left &= ~used
        shares += [1 - left.sum() / rows.sum()] if case in wordings else []
        if case in wordings or rows.sum() > LEAST_USES:
            cases[case] = tests
    if max(shares, default=0) < COVERED:
        return None
    evidence.findings += findings
    return Derived(cases=cases, wordings=wordings, is_required=not division.ranged or bool(min(shares) >= MOSTLY))


def _guard_signs(evidence: Evidence, values: dict[str, np.ndarray]) -> None:
    """Make sure that no sign is lost, or is turned by a word such as "rose" that training had for one sign only."""
    guards = {}
    for name, own in values.items():
        derived, column = evidence.table.derived.get(name), evidence.table.columns[name]
        tree = parse_value(derived.expression) if derived and derived.expression else None
        is_difference = bool(tree and tree.kind in ("-", *DURATIONS))
        is_change = bool(tree and tree.kind == "/" and tree.arguments[0].kind == "-")
        telling = [{name}, *([set(tree.slots)] if tree and (is_difference or is_change) else [])]
        conditions = evidence.table.conditions.items()
        if not column.formats or any(
            set(one.slots) in telling and one.wordings and not key.startswith("range") for key, one in conditions
        ):
            continue
        division = by_comparison(name, None, own)
        seen = {case: tests for at, (case, tests) in enumerate(division.cases.items()) if at in division.outcomes}
        if (is_difference or is_change) and not ((own < 0).any() and (own > 0).any()):
            guards[division.name] = Derived(cases=seen, wordings={}), Column(kind="name")
        elif not is_difference:  # A difference may be meant as a distance.
            signed = (one._replace(is_unsigned=False) for one in column.number_formats(evidence.language))
            evidence.change_column(name, formats=list(dict.fromkeys(map(str, signed))))
    evidence.add(guards)


def learn_dependents(evidence: Evidence) -> None:
    """Give each derived value and condition the relations that texts say only in one sentence with it."""
    table = evidence.table
    if not table.derived:
        return
    evidence.align()
    together, said = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    for alignment in evidence.alignments:
        alignment = with_paraphrases(alignment, table.wordings)
        relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
        sentences = {
            relations[one.slot]: one.sentence
            for one in tokenise(alignment.text, alignment.mentions)
            if one.slot in relations
        }
        for name in sentences.keys() & table.derived.keys():
            said[name].update(sentences.keys())
            together[name].update(other for other, sentence in sentences.items() if sentence == sentences[name])
    derived = {}
    for name, own in table.derived.items():
        mates = [other for other, count in together[name].items() if count >= MOSTLY * said[name][other]]
        # A condition that no word says stands in for the value whose sign it guards.
        guarded = [one for slot in own.slots if own.wordings == {} for one in (slot, *together[slot])]
        dependents = [one for one in dict.fromkeys([*own.dependents, *mates, *guarded]) if one != name]
        partial = sum(any(map(row.text, dependents)) and not all(map(row.text, own.slots)) for row in evidence.rows)
        is_optional = own.wordings is None or partial >= LEAST_USES
        derived[name] = own.model_copy(update={"dependents": dependents, "is_optional": is_optional})
    evidence.change(derived=derived)

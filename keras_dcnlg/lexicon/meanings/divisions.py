"""The ways in which numbers divide rows into cases: by a sign, by a comparison, or by ranges."""

from collections.abc import Iterator
from decimal import ROUND_FLOOR, Decimal
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from keras_dcnlg.lexicon.meanings.evidence import LEAST_USES, significances

PURE = 0.97  # The share of a word's uses that must be in its cases. The rest are slips.
MOST_CUTS = 5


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

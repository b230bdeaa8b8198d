"""The numbers in a sample's texts as arrays, against which any column or expression can be tried at once."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from keras_dcnlg.analysis.alignment.numbers import context_of, find_numbers
from keras_dcnlg.analysis.alignment.typed import CHANCE, TELLING_DIGITS, sureness
from keras_dcnlg.analysis.columns.dates import Spans, is_free
from keras_dcnlg.analysis.columns.evidence import Evidence
from keras_dcnlg.values.cells import Column

SHUFFLES = 4
LEAST_CONTEXT, MOST_CONTEXTS = 5, 60  # The uses that a context needs to be judged, and how many a column keeps.


class Matches(NamedTuple):
    """What a column or an expression explains that nothing has explained before."""

    places: np.ndarray  # The indices of the texts' numbers.
    rows: int  # How many texts have one.
    by_chance: float  # How many have another row's value.
    contexts: dict[str, float]


class TextNumbers:
    """The numbers that are part of no name and no date.

    Attributes:
        written: Each number.
        rows: Each one's row.
        is_open: Whether each is still unexplained.
    """

    def __init__(self, evidence: Evidence, taken: Spans) -> None:
        found = [
            (row, number)
            for row, text in enumerate(evidence.texts)
            for number in find_numbers(text, evidence.language)
            if is_free(number.start, number.end, taken[row])
        ]
        self.written, self.rows = [number for _, number in found], np.array([row for row, _ in found], int)
        self.contexts = [context_of(evidence.texts[row], number.start, number.end) for row, number in found]
        self.sizes = np.array([number.size for number in self.written], float)
        self.slack = np.array([number.coarse_step for number in self.written], float) * (0.5 + 1e-9)
        self.is_open = np.ones(len(found), bool)
        self._starts = np.array([number.start for number in self.written], int)

    def hits(self, values: np.ndarray, places: np.ndarray, seed: int | None = None) -> np.ndarray:
        """Return `[..., places]`: whether each number is its row's value of `[..., rows]`, as far as it has digits.

        With a `seed`, the values are dealt to other rows.
        """
        if seed is not None:
            filled = np.flatnonzero(np.isfinite(values).any(axis=tuple(range(values.ndim - 1))))
            order = np.arange(values.shape[-1])
            order[filled] = np.random.default_rng(seed).permutation(filled)
            values = values[..., order]
        return np.abs(np.abs(values[..., self.rows[places]]) - self.sizes[places]) <= self.slack[places]

    def count(self, values: np.ndarray) -> int:
        """Return how many texts have their row's value among their unexplained numbers."""
        places = np.flatnonzero(self.is_open)
        return len(set(self.rows[places[self.hits(values, places)]].tolist()))

    def match(self, values: np.ndarray) -> Matches:
        """Try `[rows]` values. A number counts only in a context where such matches are more than chance."""
        places = np.flatnonzero(self.is_open & np.isfinite(values)[self.rows])
        own, *shuffled = (places[self.hits(values, places, seed)] for seed in (None, *range(SHUFFLES)))
        uses, hits, chance = (self._in_contexts(one) for one in (places, own, np.concatenate(shuffled)))
        contexts = {}
        for word, _ in hits.most_common(MOST_CONTEXTS):
            expected = chance[word] / SHUFFLES
            if uses[word] >= LEAST_CONTEXT:
                # Cohen's kappa. A number that never varies, like the 5 of "out of 5", matches any row as often.
                beyond = (hits[word] - expected) / (uses[word] - expected) if uses[word] - expected >= 1 else 1.0
                contexts[word] = round(max(beyond, 0.0), 2)
        column = Column(kind="number", contexts=contexts)
        sure = [
            at
            for at in own
            if sureness(column, self.contexts[at]) >= CHANCE or self.written[at].digits >= TELLING_DIGITS
        ]
        by_chance = float(np.mean([len(set(self.rows[one].tolist())) for one in shuffled]))
        rows = len(set(self.rows[own].tolist()))
        return Matches(np.array(sure, int), rows if sure else 0, by_chance, contexts)

    def explain(self, places: np.ndarray) -> None:
        """Close these numbers, with their other readings."""
        keys = self.rows * (1 + self._starts.max(initial=0)) + self._starts
        self.is_open &= ~np.isin(keys, keys[places])

    def _in_contexts(self, places: np.ndarray) -> Counter[str]:
        return Counter(word for at in places.tolist() for word in self.contexts[at])

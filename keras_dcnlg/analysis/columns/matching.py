"""The numbers in a sample's texts as arrays, against which any column or expression can be tried at once."""

from collections import Counter
from statistics import fmean
from typing import NamedTuple

import numpy as np

from keras_dcnlg.analysis.alignment.numbers import context_of, find_numbers
from keras_dcnlg.analysis.alignment.typed import CHANCE, SURE, TELLING_DIGITS, sureness
from keras_dcnlg.analysis.columns.evidence import Evidence, Spans, is_free
from keras_dcnlg.values.cells import Column

SHUFFLES = 4  # How often the values are dealt to other rows, to estimate the matches by chance.
LEAST_CONTEXT, MOST_CONTEXTS = 5, 60  # The uses that a context needs to be judged; the contexts that a column keeps.


class Matches(NamedTuple):
    """What a column or an expression explains that nothing has explained before."""

    places: np.ndarray  # The indices of the texts' numbers.
    rows: int  # How many texts have their row's value.
    by_chance: float  # How many have another row's value.
    are_sure: bool  # Whether half of the `places` stand in a context that marks the value.


class TextNumbers:
    """The numbers that are part of no name and no date.

    Attributes:
        written: Each number.
        rows: The row of each.
        contexts: The words before and after each.
        sizes, slack: The absolute value of each, and how far from it a value may be that was rounded to it.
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
        """Return whether each of these numbers is its row's value, as far as it has digits. A `seed` shuffles rows."""
        if seed is not None:
            filled, values = np.isfinite(values), values.copy()
            values[filled] = np.random.default_rng(seed).permutation(values[filled])
        return np.abs(np.abs(values[self.rows[places]]) - self.sizes[places]) <= self.slack[places]

    def count(self, values: np.ndarray) -> int:
        """Return how many texts have their row's value among their unexplained numbers."""
        places = np.flatnonzero(self.is_open)
        return self._texts(places[self.hits(values, places)])

    def match(self, values: np.ndarray) -> Matches:
        """Try `[rows]` values. A number counts only in a context where such matches are more than chance."""
        places = np.flatnonzero(self.is_open & np.isfinite(values)[self.rows])
        matched, *shuffled = self._matched(values, places)
        column = Column(kind="number", contexts=self._sure_contexts(places, matched, shuffled))
        sure = np.array([sureness(column, self.contexts[place]) for place in matched])
        is_kept = (sure >= CHANCE) | np.array([self.written[place].digits >= TELLING_DIGITS for place in matched], bool)
        are_sure = bool(2 * (sure >= SURE).sum() >= is_kept.sum())
        return Matches(matched[is_kept], self._texts(matched), fmean(map(self._texts, shuffled)), are_sure)

    def contexts_of(self, values: np.ndarray) -> dict[str, float]:
        """Return the `Column.contexts` of `[rows]` values.

        Explained numbers count too. Among the rest alone, a column that stands in for another would look the surer.
        """
        places = np.flatnonzero(np.isfinite(values)[self.rows])
        matched, *shuffled = self._matched(values, places)
        return self._sure_contexts(places, matched, shuffled)

    def explain(self, places: np.ndarray) -> None:
        """Mark these numbers as explained, and every other reading of the same digits."""
        keys = self.rows * (1 + self._starts.max(initial=0)) + self._starts
        self.is_open &= ~np.isin(keys, keys[places])

    def _matched(self, values: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
        """Return the places that have their row's value, and then those that have it in each shuffle."""
        return [places[self.hits(values, places, seed)] for seed in (None, *range(SHUFFLES))]

    def _sure_contexts(self, places: np.ndarray, matched: np.ndarray, shuffled: list[np.ndarray]) -> dict[str, float]:
        uses, hits, chance = map(self._in_contexts, (places, matched, np.concatenate(shuffled)))
        contexts = {}
        for word, _ in hits.most_common(MOST_CONTEXTS):
            expected = chance[word] / SHUFFLES
            if uses[word] >= LEAST_CONTEXT:
                # Cohen's kappa. A number that never varies, like the 5 of "out of 5", matches any row as often.
                beyond = (hits[word] - expected) / (uses[word] - expected) if uses[word] - expected >= 1 else 1.0
                contexts[word] = round(max(beyond, 0.0), 2)
        return contexts

    def _texts(self, places: np.ndarray) -> int:
        return len(set(self.rows[places].tolist()))

    def _in_contexts(self, places: np.ndarray) -> Counter[str]:
        return Counter(word for place in places.tolist() for word in self.contexts[place])

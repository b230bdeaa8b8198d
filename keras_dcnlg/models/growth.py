"""Carry a model's weights over to a vocabulary that has gained words and relations."""

from typing import NamedTuple

import numpy as np

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.compat import all_layers
from keras_dcnlg.layers import SummedEmbedding, TiedEmbedding
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.preprocessing import Preprocessor

BANNED = -1e4  # The bias of a word that an update added for another expert. Its probability is exactly zero.


class Growth(NamedTuple):
    """How one weight gains rows."""

    origins: np.ndarray  # The old row that each row starts as.
    is_new: np.ndarray
    fresh: np.ndarray | None = None  # What new words start as.

    @property
    def holds_words(self) -> bool:
        return self.fresh is not None

    def __call__(self, old: np.ndarray) -> np.ndarray:
        grown = old[self.origins]
        if self.fresh is not None:
            grown[self.is_new] = self.fresh
        return grown


def grow(model: Generator, preprocessor: Preprocessor) -> tuple[Generator, dict[int, Growth]]:
    """Return a model for `preprocessor` that writes what `model` does, and the growth of its weights by their index.

    A new relation starts as an unknown one, and a new word is banned.
    """
    twin = type(model)(preprocessor, **model.arguments())
    growths: dict[int, Growth] = {}
    for old, new in zip(all_layers(model), all_layers(twin), strict=True):
        if isinstance(new, SummedEmbedding) and new.sizes != old.sizes:
            rows = [(name, row) for name, size in new.sizes.items() for row in range(size)]
            origins = [old.offset_of(name) + (row if row < old.sizes[name] else UNKNOWN) for name, row in rows]
            growths[id(new.table)] = Growth(np.array(origins), np.array([row >= old.sizes[name] for name, row in rows]))
        elif isinstance(new, TiedEmbedding) and new.vocabulary_size != old.vocabulary_size:
            ids = np.arange(new.vocabulary_size)
            added = ids >= old.vocabulary_size
            growths[id(new.table)] = Growth(np.where(added, 0, ids), added, new.table.numpy()[added])
            growths[id(new.bias)] = Growth(np.where(added, 0, ids), added, np.array(BANNED))
    by_index = {index: growths[id(weight)] for index, weight in enumerate(twin.weights) if id(weight) in growths}
    twin.set_weights([by_index[i](old) if i in by_index else old for i, old in enumerate(model.get_weights())])
    return twin, by_index


def unbanned(weight: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Return the weight, with the ban on `words` lifted if it is the words' bias."""
    if weight.ndim != 1:
        return weight
    return np.where(np.isin(np.arange(len(weight)), words) & (weight < BANNED / 2), 0, weight)

"""Train one expert after another on its corrections, with all that is shared frozen."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.config import Config
from keras_dcnlg.inference.hierarchy import Weights, owned_weights
from keras_dcnlg.lexicon.vocabulary import PAD
from keras_dcnlg.models import Generator
from keras_dcnlg.models.growth import Growth, grow, unbanned
from keras_dcnlg.preparation import Preprocessor
from keras_dcnlg.preparation.batches import Pairs
from keras_dcnlg.training.hierarchy.tuner import Tuner
from keras_dcnlg.training.workers import mirrored_strategy

BATCH_SIZE = 16
LEARNING_RATES = {"subset": 2e-2, "full": 2e-3}
STEPS_FOR_EACH_TEXT, FEWEST_STEPS, MOST_STEPS = 2, 120, 2000


def update_pair_count(texts: int) -> int:
    """Return how many pairs an expert trains on, to learn so many corrected texts."""
    return BATCH_SIZE * min(max(STEPS_FOR_EACH_TEXT * texts, FEWEST_STEPS), MOST_STEPS)


class Corrector:
    """Besides an expert's own weights, it trains the rows that `preprocessor` adds to the shared tables.

    An added word is learnt by the first expert that uses it, and is then as frozen as the rest.

    Attributes:
        root: The root with the added rows.
    """

    def __init__(self, root: Generator, preprocessor: Preprocessor, config: Config) -> None:
        self.config = config
        self.root, growths = grow(root, preprocessor)
        indices = {id(weight): index for index, weight in enumerate(self.root.weights)}
        owned = {key: indices[id(weight)] for key, weight in owned_weights(self.root, config.hierarchy.experts).items()}
        self._of_owned = {key: growths[index] for key, index in owned.items() if index in growths}
        shared = [index for index in growths if index not in owned.values()]
        self._tuner = Tuner(self.root, config.hierarchy, 1, mirrored_strategy(), shared)
        self._tables = {index: _OnlyNewRows(self.root.weights[index], growths[index]) for index in shared}
        for index, constraint in self._tables.items():
            self._tuner.model.weights[index].constraint = constraint

    def grown(self, weights: Weights) -> Weights:
        """Return an expert's weights in the larger model, where it writes what it wrote before."""
        return {key: self._of_owned[key](array) if key in self._of_owned else array for key, array in weights.items()}

    def correct(self, weights: Weights, pairs: Pairs, callbacks: Sequence[keras.callbacks.Callback]) -> Weights:
        """Return an expert's weights after one pass over `pairs`."""
        written = np.concatenate([np.unique(batch["target"]["word"]) for batch in pairs.in_order()])
        tuner, words = self._tuner, np.setdiff1d(written, [PAD])
        tuner.reset_to({key: unbanned(array, words) for key, array in weights.items()}, self.config.seed)
        batches = pairs.distributed(tuner.strategy, BATCH_SIZE, seed=self.config.seed)
        peak, steps = LEARNING_RATES[self.config.hierarchy.experts], int(batches.cardinality)

        def decay(step: int, logs: object) -> None:
            tuner.model.optimizer.learning_rate = peak * (1 - step / steps)

        slowing = keras.callbacks.LambdaCallback(on_train_batch_begin=decay)
        tuner.model.fit(batches, callbacks=[slowing, *callbacks], shuffle=False, verbose=0)
        for index, table in self._tables.items():
            table.keep(tuner.model.weights[index], words)
        return tuner.weights()


class _OnlyNewRows(keras.constraints.Constraint):
    """After each step, puts back every row of `kept` that is not open."""

    def __init__(self, kept: keras.Variable, growth: Growth) -> None:
        self.kept, self.holds_words = kept, growth.holds_words
        self.is_open = tf.Variable(growth.is_new[:, None], trainable=False)

    def __call__(self, table: tf.Tensor) -> tf.Tensor:
        return tf.where(self.is_open, table, self.kept)

    def keep(self, table: keras.Variable, words: np.ndarray) -> None:
        self.kept.assign(self(table.numpy()))
        if self.holds_words:
            self.is_open.assign(self.is_open & ~np.isin(np.arange(table.shape[0]), words)[:, None])

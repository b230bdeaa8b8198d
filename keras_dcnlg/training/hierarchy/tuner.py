"""Fine-tune one expert after another in a single compiled model."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.config import HierarchyConfig
from keras_dcnlg.inference.hierarchy import Weights, owned_weights
from keras_dcnlg.models import Generator
from keras_dcnlg.preprocessing.pairs import Pairs
from keras_dcnlg.training import defaults
from keras_dcnlg.training.fitting import ResumableStopping, adam, fit_with_early_stopping

BATCH_SIZE = 32  # In pairs.
DEV_BATCH_SIZE = 128


class Tuner:
    """A copy of the root in which only the weights that an expert owns can train.

    Compiling again would trace again, so between nodes its variables are assigned instead.

    Args:
        root: The trained root. It is left as it is.
        config: The `hierarchy` settings.
        epochs: The most epochs for an expert. Below one, it is the share of the inputs that its one epoch sees.
        strategy: The devices to train on.
        shared: The indices of more weights that can train.
    """

    def __init__(
        self,
        root: Generator,
        config: HierarchyConfig,
        epochs: float,
        strategy: tf.distribute.Strategy,
        shared: Sequence[int] = (),
    ) -> None:
        self.config, self.epochs, self.strategy = config, epochs, strategy
        # A root that trained under another strategy cannot be read in this one's scope.
        plain = root.clone("float32")
        plain.trainable = True
        with strategy.scope():
            self.model = plain.clone()
            self.owned = owned_weights(self.model, config.experts)
            owned_ids = {id(weight) for weight in self.owned.values()}
            for index, weight in enumerate(self.model.weights):
                weight.trainable = id(weight) in owned_ids or index in shared
            optimizer = adam(config.learning_rate or defaults.EXPERT_LEARNING_RATES[config.experts])
            optimizer.build(self.model.trainable_variables)
            self.model.compile(optimizer=optimizer)
        # A node's dev loss is taken several times, and each new pipeline is traced.
        self._dev_batches = lru_cache(1)(
            partial(Pairs.distributed, strategy=strategy, batch_size=DEV_BATCH_SIZE, shuffle=False)
        )
        self._fresh_optimizer = [variable.numpy() for variable in optimizer.variables]

    def weights(self) -> Weights:
        return {key: weight.numpy() for key, weight in self.owned.items()}

    def reset_to(self, weights: Weights, seed: int) -> None:
        """Load a node's weights, and reset the optimizer and the dropout seeds."""
        self._assign(weights)
        for variable, fresh in zip(self.model.optimizer.variables, self._fresh_optimizer, strict=True):
            variable.assign(fresh)
        rng = np.random.default_rng(seed)
        for variable in self.model.variables:
            if variable.name == "seed_generator_state":
                variable.assign([rng.integers(2**30), 0])

    def dev_loss(self, dev: Pairs, callbacks: Sequence[keras.callbacks.Callback] = ()) -> float:
        logs = self.model.evaluate(self._dev_batches(dev), callbacks=list(callbacks), return_dict=True, verbose=0)
        return float(logs["nll"])

    def tune(
        self, train: Pairs, dev: Pairs, parent_loss: float, seed: int, callbacks: Sequence[keras.callbacks.Callback]
    ) -> dict[str, float]:
        """Train with early stopping, then keep the blend with the parent that is best on dev. Returns a report."""
        config, parent = self.config, self.weights()
        if self.epochs < 1:
            inputs = np.random.default_rng(seed).permutation(np.unique(train.example))
            train = train.of_examples(inputs[: math.ceil(self.epochs * len(inputs))])
        batches = train.distributed(self.strategy, BATCH_SIZE, seed=seed, weighted=True)
        stopping = ResumableStopping(config.patience)
        epochs, loss = fit_with_early_stopping(
            self.model, batches, self._dev_batches(dev), math.ceil(self.epochs), stopping, callbacks
        )
        tuned, losses = self.weights(), {0.0: parent_loss}
        for share in config.blends:
            self._assign(_blend(parent, tuned, share))
            losses[share] = loss if share == 1 and loss is not None else self.dev_loss(dev)
        best = min(losses, key=losses.__getitem__)
        self._assign(_blend(parent, tuned, best) if best else parent)
        return {"epochs": epochs, "pairs_seen": epochs * len(train), "blend": best, "dev_loss": losses[best]}

    def _assign(self, weights: Weights) -> None:
        for key, weight in self.owned.items():
            weight.assign(weights[key])


def _blend(parent: Weights, child: Weights, share: float) -> Weights:
    return {key: share * child[key] + (1 - share) * parent[key] for key in parent}

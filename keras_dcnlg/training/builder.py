"""Cluster the inputs, and tune an expert for each cluster."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.splitting import training_split
from keras_dcnlg.ensemble import Ensemble, Hierarchy
from keras_dcnlg.models import Generator
from keras_dcnlg.progress import Progress
from keras_dcnlg.routing import ROOT, InputVectors, Router, grow_tree
from keras_dcnlg.text import Preprocessor
from keras_dcnlg.text.batches import Pairs
from keras_dcnlg.training import defaults
from keras_dcnlg.training.fitting import mirrored_strategy, node_logs
from keras_dcnlg.training.tuner import Tuner


class HierarchyBuilder:
    """Grows a tree of experts from a trained root.

    Each child starts from its parent's weights and is fine-tuned on its cluster, with early stopping. It is then
    blended with its parent by the weight that is best on its share of dev. That may be zero, as it is for a cluster
    that is too small to tell.

    Args:
        branches: The number of nodes on each level: `(3, 100)` is 3 children and 100 leaves in all. By default it
            suits the data.
        strategy: The distribution strategy; by default a `MirroredStrategy` over all devices.
        log_dir: Where to write a TensorBoard run for each node.
        callbacks: A function from a node's path to Keras callbacks for its `fit`.
        seed: Fixes the clusters and the tuning.
        verbose: Whether to show progress.
        **settings: The other `hierarchy` settings, such as `experts="full"` or `epochs=2`.

    Example:
        >>> ensemble = HierarchyBuilder(branches=(3, 100)).fit(root, train, dev)
    """

    def __init__(
        self,
        branches: Sequence[int] | None = None,
        *,
        strategy: tf.distribute.Strategy | None = None,
        log_dir: str | Path | None = None,
        callbacks: Callable[[str], Sequence[keras.callbacks.Callback]] | None = None,
        seed: int = 0,
        verbose: bool = True,
        **settings: Any,
    ) -> None:
        self.config = Config().updated(
            {"seed": seed, "hierarchy": settings | {"branches": branches}}, "HierarchyBuilder"
        )
        self.strategy, self.callbacks, self.verbose = strategy, callbacks, verbose
        self.log_dir = None if log_dir is None else Path(log_dir)

    def fit(self, root: Generator, train: Sequence[Example], dev: Sequence[Example] | None = None) -> Ensemble:
        """Build the ensemble; `root` is left as it is. With no `dev`, some training inputs are held out."""
        prep = root.preprocessor
        train, dev = training_split(train, dev, self.config.updated({"data": prep.config.model_dump()}))
        branches = self.config.hierarchy.branches
        branches = defaults.branches(len(train)) if branches is None else branches
        config = self.config.updated({"hierarchy": {"branches": branches}})
        if not branches or not dev:
            return Ensemble(root, config=config)
        router = self._cluster(prep, train, branches)
        if len(router.nodes) == 1:
            return Ensemble(root, config=config)
        hierarchy, metrics = self._tune_tree(root, router, _Routed(prep, router, train), _Routed(prep, router, dev))
        return Ensemble(root, hierarchy, config, metrics)

    def _cluster(self, prep: Preprocessor, train: Sequence[Example], branches: Sequence[int]) -> Router:
        settings, seed = self.config.hierarchy, self.config.seed
        with Progress("Clustering", 2, self.verbose) as progress:
            vectors = InputVectors.learn(
                prep.parsed_triples(train), settings.vector_size, settings.features == "concat", seed
            )
            progress.advance()
            points = np.concatenate([vectors(parts) for parts in prep.parse(train)])
            return Router(vectors, grow_tree(points, branches, seed))

    def _tune_tree(
        self, root: Generator, router: Router, train: "_Routed", dev: "_Routed"
    ) -> tuple[Hierarchy, dict[str, dict[str, Any]]]:
        work = defaults.epoch_work(train.pairs, len(root.preprocessor.vocabulary.words))
        epochs = self.config.hierarchy.epochs or defaults.expert_epochs(work)
        tuner = Tuner(root, self.config.hierarchy, epochs, self.strategy or mirrored_strategy())
        experts, expert_of = [tuner.weights()], [0]
        metrics = {
            ROOT: {"inputs": len(train.node), "dev_inputs": len(dev.node), "dev_loss": tuner.dev_loss(dev.pairs)}
        }
        sizes = [len(train.under(index)) for index in range(len(router.nodes))]
        with Progress("Tuning experts", sum(sizes[1:]), self.verbose) as progress:
            for index, node in enumerate(router.nodes[1:], 1):
                tuner.become(experts[expert_of[node.parent]], self.config.seed + index)
                display = ShowProgress(progress, sizes[index], f"node {node.path},")
                report = metrics[node.path] = self._tune_node(tuner, index, node.path, train, dev, display)
                expert_of.append(len(experts) if report["tuned"] else expert_of[node.parent])
                if report["tuned"]:
                    experts.append(tuner.weights())
            progress.note = f"{len(experts) - 1} of {len(router.nodes) - 1} beat their parent on dev"
        return Hierarchy(router, self.config.hierarchy.experts, experts, expert_of), metrics

    def _tune_node(
        self, tuner: Tuner, index: int, path: str, train: "_Routed", dev: "_Routed", display: ShowProgress
    ) -> dict[str, Any]:
        inputs, dev_inputs = train.under(index), dev.under(index)
        report: dict[str, Any] = {"inputs": len(inputs), "dev_inputs": len(dev_inputs), "epochs": 0, "tuned": False}
        if len(dev_inputs):
            dev_pairs = dev.pairs.of_examples(dev_inputs)
            report["dev_loss"] = report["parent_dev_loss"] = tuner.dev_loss(dev_pairs, node_logs(self.log_dir, path))
        if not len(dev_inputs) or len(inputs) < self.config.hierarchy.min_inputs:
            display.on_train_end()
            return report
        callbacks = [display, *node_logs(self.log_dir, path), *(self.callbacks(path) if self.callbacks else ())]
        pairs = train.pairs.of_examples(inputs)
        report |= tuner.tune(pairs, dev_pairs, report["dev_loss"], self.config.seed + index, callbacks)
        return report | {"tuned": report["blend"] > 0}


class _Routed:
    """Examples as pairs, with the node that each reaches."""

    def __init__(self, prep: Preprocessor, router: Router, examples: Sequence[Example]) -> None:
        self.router = router
        self.pairs: Pairs = prep.pairs(examples)
        self.node = np.concatenate([router(parts) for parts in prep.parse(examples)])

    def under(self, node: int) -> np.ndarray:
        """The indices of the examples that pass through a node."""
        return np.flatnonzero(np.isin(self.node, self.router.subtree(node)))

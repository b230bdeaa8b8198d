"""Cluster the inputs, and tune an expert for each cluster."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg import runs
from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.checkpoints import Checkpoint, Record
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.splitting import training_split
from keras_dcnlg.ensemble import Ensemble, Hierarchy
from keras_dcnlg.models import Generator
from keras_dcnlg.progress import Progress
from keras_dcnlg.provenance import pack
from keras_dcnlg.routing import InputVectors, Node, Router, grow_tree
from keras_dcnlg.text import Preprocessor
from keras_dcnlg.text.batches import Pairs
from keras_dcnlg.training import defaults
from keras_dcnlg.training.cluster import Cluster
from keras_dcnlg.training.fitting import node_logs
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

    @classmethod
    def of_run(cls, config: Config, log_dir: Path | None, verbose: bool) -> Self:
        """The builder that `train` uses, for which `training.epochs` caps the experts' epochs too."""
        settings = config.hierarchy.model_dump()
        if cap := config.training.epochs:
            settings["epochs"] = min(settings["epochs"] or defaults.MAX_EXPERT_EPOCHS, cap)
        return cls(log_dir=log_dir, seed=config.seed, verbose=verbose, **settings)

    def fit(self, root: Generator, train: Sequence[Example], dev: Sequence[Example] | None = None) -> Ensemble:
        """Build the ensemble; `root` is left as it is. With no `dev`, some training inputs are held out."""
        train, dev = training_split(train, dev, self.config.updated({"data": root.preprocessor.config.model_dump()}))
        return self.grow(root, train, dev, Cluster.of_one(self.strategy), Checkpoint())

    def grow(
        self, root: Generator, train: Sequence[Example], dev: Sequence[Example], cluster: Cluster, done: Checkpoint
    ) -> Ensemble:
        """What `fit` does, for `train`: the workers share the nodes out, and pass over those that are `done`."""
        prep, branches = root.preprocessor, self.config.hierarchy.branches
        branches = defaults.branches(len(train)) if branches is None else branches
        config, provenance = self.config.updated({"hierarchy": {"branches": branches}}), {runs.EXAMPLES: pack(train)}
        router = self._cluster(prep, train, branches) if branches and dev else None
        if router is None or len(router.nodes) == 1:
            return Ensemble(root, config=config, provenance=provenance)
        routed = _Routed(prep, router, train), _Routed(prep, router, dev)
        records = self._tune_tree(root, router, *routed, cluster, done)
        hierarchy = Hierarchy.of_nodes(router, config.hierarchy.experts, [record.arrays for record in records])
        metrics = {node.path: record.facts for node, record in zip(router.nodes, records, strict=True)}
        return Ensemble(root, hierarchy, config, metrics, provenance)

    def learn_vectors(self, inputs: Sequence[Sequence[Triple]]) -> InputVectors:
        """The vectors by which inputs are clustered and routed."""
        settings = self.config.hierarchy
        return InputVectors.learn(inputs, settings.vector_size, settings.features == "concat", self.config.seed)

    def _cluster(self, prep: Preprocessor, train: Sequence[Example], branches: Sequence[int]) -> Router:
        with Progress("Clustering", 2, self.verbose) as progress:
            vectors = self.learn_vectors(prep.parsed_triples(train))
            progress.advance()
            points = np.concatenate([vectors(parts) for parts in prep.parse(train)])
            return Router(vectors, grow_tree(points, branches, self.config.seed))

    def _tune_tree(
        self, root: Generator, router: Router, train: "_Routed", dev: "_Routed", cluster: Cluster, done: Checkpoint
    ) -> list[Record]:
        """Each node's report and weights."""
        work = defaults.epoch_work(train.pairs, len(root.preprocessor.vocabulary.words))
        epochs = self.config.hierarchy.epochs or defaults.expert_epochs(work)
        tuner = Tuner(root, self.config.hierarchy, epochs, cluster.alone)
        nodes, names = router.nodes, [f"node-{node.path}" for node in router.nodes]
        report = {"inputs": len(train.node), "dev_inputs": len(dev.node), "dev_loss": tuner.dev_loss(dev.pairs)}
        done.records[names[0]] = Record(report, tuner.weights())
        sizes = {index: len(train.under(index)) for index, name in enumerate(names) if name not in done.records}
        turns = list(_turns(nodes, sizes, cluster.workers))
        own = [turn[cluster.number] if cluster.number < len(turn) else None for turn in turns]
        with Progress("Tuning experts", sum(sizes[index] for index in own if index), self.verbose) as progress:
            for turn, index in zip(turns, own, strict=True):
                message = b""
                if index is not None:
                    path = nodes[index].path
                    tuner.become(done.records[names[nodes[index].parent]].arrays, self.config.seed + index)
                    display = ShowProgress(progress, sizes[index], f"node {path},")
                    message = Record(self._tune_node(tuner, index, path, train, dev, display), tuner.weights()).encode()
                for finished, answer in zip(turn, cluster.exchange(message), strict=False):
                    done.save(names[finished], Record.decode(answer))
            records = [done.records[name] for name in names]
            tuned = sum(record.facts["tuned"] for record in records[1:])
            progress.note = f"{tuned} of {len(nodes) - 1} beat their parent on dev"
        return records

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


def _turns(nodes: Sequence[Node], sizes: Mapping[int, int], workers: int) -> Iterator[list[int]]:
    """The nodes that train at the same time: parents before children, and like sizes together, so that none waits."""
    for _, level in itertools.groupby(sorted(sizes, key=lambda i: nodes[i].depth), key=lambda i: nodes[i].depth):
        order = sorted(level, key=lambda index: -sizes[index])
        yield from (order[start : start + workers] for start in range(0, len(order), workers))


class _Routed:
    """Examples as pairs, with the node that each reaches."""

    def __init__(self, prep: Preprocessor, router: Router, examples: Sequence[Example]) -> None:
        self.router = router
        self.pairs: Pairs = prep.pairs(examples)
        self.node = router.route(prep.parse(examples))

    def under(self, node: int) -> np.ndarray:
        """The indices of the examples that pass through a node."""
        return np.flatnonzero(np.isin(self.node, self.router.subtree(node)))

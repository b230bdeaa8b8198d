"""Cluster the inputs, and tune an expert for each cluster."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import keras
import tensorflow as tf

from keras_dcnlg import runs
from keras_dcnlg.config import Config, ModelConfig
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.shards import evenly_spaced, representative
from keras_dcnlg.data.splitting import training_split
from keras_dcnlg.display import Progress
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.errors import InputError
from keras_dcnlg.inference.hierarchy import Hierarchy
from keras_dcnlg.models import Generator, NoNetwork
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import ROOT, InputVectors, Router, grow_tree
from keras_dcnlg.runs.checkpoints import Checkpoint, pack
from keras_dcnlg.training import defaults
from keras_dcnlg.training.hierarchy.families import Families, Variant
from keras_dcnlg.training.hierarchy.tree_tuning import Routed, TreeTuning
from keras_dcnlg.training.logs import Logs
from keras_dcnlg.training.root import train_root
from keras_dcnlg.training.workers import WorkerGroup

KEPT_DEV = 200  # So many dev inputs are kept in the run, for an update to show what it changes.


class HierarchyBuilder:
    """Grows a tree of experts from a trained root.

    Each child starts from its parent's weights and is fine-tuned on its cluster, with early stopping. It is then
    blended with its parent by the weight that is best on its share of dev. That may be zero, as it is for a cluster
    that is too small to tell.

    Args:
        branches: The number of nodes on each level: `(3, 100)` is 3 children and 100 leaves in all. By default it
            suits the data.
        nodes: For a mixed hierarchy, the model of some nodes and all under them, by path. A model is a trained
            generator, or else an architecture's name or a dict of `model` settings, for which a root is trained.
        candidates: Models that every other node tries beside its parent's. It keeps the one with the lowest dev loss.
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
        nodes: Mapping[str, Variant | str] | None = None,
        candidates: Sequence[Variant | str] = (),
        strategy: tf.distribute.Strategy | None = None,
        log_dir: str | Path | None = None,
        callbacks: Callable[[str], Sequence[keras.callbacks.Callback]] | None = None,
        seed: int = 0,
        verbose: bool = True,
        **settings: Any,
    ) -> None:
        self._nodes = {path: _variant(given) for path, given in (nodes or {}).items()}
        self._candidates = list(map(_variant, [candidates] if isinstance(candidates, str) else candidates))
        settings["nodes"] = {path: _settings_of(variant) for path, variant in self._nodes.items()}
        settings |= {"branches": branches, "candidates": list(map(_settings_of, self._candidates))}
        self.config = Config().updated({"seed": seed, "hierarchy": settings}, "HierarchyBuilder")
        self.strategy, self.callbacks, self.verbose = strategy, callbacks, verbose
        self.logs = Logs(None if log_dir is None else Path(log_dir), self.config)

    @classmethod
    def of_run(cls, config: Config, log_dir: Path | None, verbose: bool) -> Self:
        """Return the builder that `train` uses, for which `training.epochs` caps the experts' epochs too."""
        builder = cls(seed=config.seed, verbose=verbose)
        builder.logs = Logs(log_dir, config)
        builder._nodes, builder._candidates = dict(config.hierarchy.nodes), list(config.hierarchy.candidates)
        epochs, cap = config.hierarchy.epochs, config.training.epochs
        builder.config = config.updated(
            {"hierarchy": {"epochs": min(epochs or defaults.MAX_EXPERT_EPOCHS, cap) if cap else epochs}}
        )
        return builder

    def fit(self, root: Generator, train: Sequence[Example], dev: Sequence[Example] | None = None) -> Ensemble:
        """Build the ensemble; `root` is left as it is. With no `dev`, some training inputs are held out."""
        train, dev = training_split(train, dev, self.config.updated({"data": root.preprocessor.config.model_dump()}))
        return self.grow(root, train, dev, WorkerGroup.of_one(self.strategy), Checkpoint())

    def grow(
        self,
        root: Generator,
        train: Sequence[Example],
        dev: Sequence[Example],
        group: WorkerGroup,
        checkpoint: Checkpoint,
        router: Router | None = None,
        tune: bool = True,
    ) -> Ensemble:
        """Do what `fit` does, with the nodes shared among a `group` of workers. Those in `checkpoint` are skipped.

        `router` is the result of `cluster`, if that has been called. Without `tune`, every node has the root's weights.
        """
        prep, settings = root.preprocessor, self.config.hierarchy
        config = self.config.updated({"hierarchy": {"branches": self._branches(train)}})
        provenance = {runs.EXAMPLES: pack(representative(train, prep.config.shard_size))}
        provenance[runs.DEV] = pack(evenly_spaced(dev, KEPT_DEV))
        if (router := router or self.cluster(prep, train, dev)) is None:
            return Ensemble(root, config=config, provenance=provenance)

        self.logs.project(train, prep, router)
        routed_train = Routed(router, prep, train)
        if not tune or isinstance(root, NoNetwork):  # The experts will be preferences among patterns.
            weights_of_root = Hierarchy.of_root(root, settings.experts).weights_of(ROOT)
            untuned = Hierarchy(router, settings.experts, [weights_of_root] * len(router.nodes))
            sizes = {path: {"inputs": len(routed_train.under[index])} for index, path in enumerate(untuned.paths)}
            return Ensemble(root, untuned, config, sizes, provenance)

        def train_other(model: ModelConfig, name: str) -> Generator:
            keras.utils.set_random_seed(config.seed)
            changed = config.model_copy(update={"model": model})
            callbacks = self.callbacks(name) if self.callbacks else ()
            return train_root(prep, train, dev, changed, group.together, checkpoint, self.logs, name, callbacks)[0]

        families = Families(root, self._nodes, self._candidates, train_other)
        tuning = TreeTuning(config, families, routed_train, Routed(router, prep, dev), group, self.logs, self.callbacks)
        snapshots = tuning.run(checkpoint, self.verbose)
        reports = [dict(snapshot.facts) for snapshot in snapshots]
        weights, family_of = [snapshot.arrays for snapshot in snapshots], [report.pop("family") for report in reports]
        hierarchy = Hierarchy(router, settings.experts, weights, family_of, families.roots[1:])
        return Ensemble(root, hierarchy, config, dict(zip(hierarchy.paths, reports, strict=True)), provenance)

    def cluster(self, prep: Preprocessor, train: Sequence[Example], dev: Sequence[Example]) -> Router | None:
        """Return the tree, or `None` if it is flat. Raises `InputError` if it lacks a node that was given a model."""
        router = None
        if (branches := self._branches(train)) and dev:
            with Progress("Clustering", 2, self.verbose) as progress:
                vectors = self.learn_vectors(prep.routed_triples(representative(train, prep.config.shard_size)))
                progress.advance()
                router = Router(vectors, grow_tree(vectors.of_all(prep.parse(train)), branches, self.config.seed))
        paths = [node.path for node in router.nodes[1:]] if router else []
        if unknown := [path for path in self._nodes if path not in paths]:
            known = f"Its nodes are {', '.join(paths)}" if paths else "It is flat: set hierarchy.branches, and give dev"
            raise InputError(f"hierarchy.nodes: the tree has no node '{unknown[0]}' below its root. {known}.")
        return router if paths else None

    def learn_vectors(self, inputs: Sequence[Sequence[Triple]]) -> InputVectors:
        """Return the vectors by which inputs are clustered and routed."""
        settings = self.config.hierarchy
        return InputVectors.learn(inputs, settings.vector_size, settings.features == "concat", self.config.seed)

    def _branches(self, train: Sequence[Example]) -> Sequence[int]:
        branches = self.config.hierarchy.branches
        return defaults.branches(len(train)) if branches is None else branches


def _variant(given: Variant | str) -> Variant:
    return {"architecture": given} if isinstance(given, str) else given


def _settings_of(variant: Variant) -> Mapping[str, Any]:
    return variant.settings.model_dump() if isinstance(variant, Generator) else variant

"""Tune the nodes of a tree, parents first."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np

from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import select
from keras_dcnlg.display import Progress
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.routing import Node, Router
from keras_dcnlg.runs.checkpoints import Checkpoint, Snapshot
from keras_dcnlg.training import defaults
from keras_dcnlg.training.hierarchy.families import Families
from keras_dcnlg.training.hierarchy.tuner import Tuner
from keras_dcnlg.training.logs import Logs
from keras_dcnlg.training.workers import WorkerGroup


class Routed:
    """Examples, with the node that each reaches, and as the `pairs` of each family's root."""

    def __init__(self, roots: Sequence[Generator], router: Router, examples: Sequence[Example], copies: float) -> None:
        self.router, self.examples = router, examples
        self.pairs = [root.pairs(examples, copies) for root in roots]
        self.node = router.route(roots[0].preprocessor.parse(examples))

    def under(self, node: int) -> np.ndarray:
        """Return the indices of the examples that pass through a node."""
        return np.flatnonzero(np.isin(self.node, self.router.subtree(node)))


class TreeTuning:
    """The work of a `HierarchyBuilder` once the tree and the roots are known."""

    def __init__(
        self,
        config: Config,
        families: Families,
        train: Routed,
        dev: Routed,
        group: WorkerGroup,
        logs: Logs,
        callbacks: Callable[[str], Sequence[keras.callbacks.Callback]] | None,
    ) -> None:
        self.config, self.families, self.train, self.dev = config, families, train, dev
        self.group, self.logs, self.callbacks, self.nodes = group, logs, callbacks, train.router.nodes
        work = defaults.epoch_work(train.pairs[0], len(families.roots[0].preprocessor.vocabulary.words))
        epochs = config.hierarchy.epochs or defaults.expert_epochs(work)
        self.tuners = [Tuner(root, config.hierarchy, epochs, group.alone) for root in families.roots]
        self.of_roots = [tuner.weights() for tuner in self.tuners]

    def run(self, done: Checkpoint, verbose: bool) -> list[Snapshot]:
        """Return each node's report, which names its `family`, and weights.

        The workers share out those not yet `done`.
        """
        group, names = self.group, [f"node-{node.path}" for node in self.nodes]
        report = self._report(0, 0) | {"dev_loss": self.tuners[0].dev_loss(self.dev.pairs[0])}
        done.snapshots[names[0]] = Snapshot(report, self.of_roots[0])
        sizes = {index: len(self.train.under(index)) for index, name in enumerate(names) if name not in done.snapshots}
        turns = list(_turns(self.nodes, sizes, group.workers))
        own = [turn[group.number] if group.number < len(turn) else None for turn in turns]
        with Progress("Tuning experts", sum(sizes[index] for index in own if index), verbose) as progress:
            for turn, index in zip(turns, own, strict=True):
                message = b""
                if index is not None:
                    message = self._best(index, done.snapshots[names[self.nodes[index].parent]], progress).encode()
                for finished, answer in zip(turn, group.exchange(message), strict=False):
                    done.save(names[finished], Snapshot.decode(answer))
            snapshots = [done.snapshots[name] for name in names]
            tuned = sum(snapshot.facts["tuned"] for snapshot in snapshots[1:])
            progress.note = f"{tuned} of {len(names) - 1} differ from their parent"
        return snapshots

    def _best(self, index: int, parent: Snapshot, progress: Progress) -> Snapshot:
        """Return the node as each family that it may try would have it, and of those the best on dev."""
        path, inputs = self.nodes[index].path, len(self.train.under(index))
        can_tell = len(self.dev.under(index)) > 0 and inputs >= self.config.hierarchy.min_inputs
        options = self.families.options(path, parent.facts["family"])[: None if can_tell else 1]
        trials = []
        for family in options:
            tuner, inherits = self.tuners[family], family == parent.facts["family"]
            tuner.reset_to(parent.arrays if inherits else self.of_roots[family], self.config.seed + index)
            name = path if family == options[0] else f"{path}-root{family}"
            display = ShowProgress(progress, inputs / len(options), f"node {name},")
            report = self._report(index, family) | self._tune(family, index, name, can_tell, display)
            for logger in self.logs.texts(name, select(self.dev.examples, self.dev.under(index))):
                logger.write(tuner.model, report["epochs"])
            trials.append(Snapshot(report | {"tuned": report.get("blend", 0) > 0 or not inherits}, tuner.weights()))
        best = min(trials, key=lambda trial: trial.facts.get("dev_loss", 0))
        if len(trials) > 1:
            best.facts["parent_dev_loss"] = trials[0].facts["parent_dev_loss"]
            best.facts["tried"] = [[trial.facts["architecture"], trial.facts["dev_loss"]] for trial in trials]
        return best

    def _tune(self, family: int, index: int, name: str, can_tell: bool, display: ShowProgress) -> dict[str, Any]:
        tuner, report = self.tuners[family], dict[str, Any](epochs=0)
        if len(dev_inputs := self.dev.under(index)):
            dev_pairs = self.dev.pairs[family].of_examples(dev_inputs)
            report["dev_loss"] = report["parent_dev_loss"] = tuner.dev_loss(dev_pairs, self.logs.losses(name))
        if not (can_tell and tuner.owned):
            display.on_train_end()
            return report
        callbacks = [display, *self.logs.losses(name), *(self.callbacks(name) if self.callbacks else ())]
        pairs = self.train.pairs[family].of_examples(self.train.under(index))
        return report | tuner.tune(pairs, dev_pairs, report["dev_loss"], self.config.seed + index, callbacks)

    def _report(self, index: int, family: int) -> dict[str, Any]:
        return {
            "family": family,
            "architecture": self.families.roots[family].architecture,
            "inputs": len(self.train.under(index)),
            "dev_inputs": len(self.dev.under(index)),
        }


def _turns(nodes: Sequence[Node], sizes: Mapping[int, int], workers: int) -> Iterator[list[int]]:
    """Yield the nodes that train at the same time: parents before children, and like sizes together, so that none
    waits.
    """
    for _, level in itertools.groupby(sorted(sizes, key=lambda i: nodes[i].depth), key=lambda i: nodes[i].depth):
        order = sorted(level, key=lambda index: -sizes[index])
        yield from (order[start : start + workers] for start in range(0, len(order), workers))

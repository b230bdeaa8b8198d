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
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import Node, Router
from keras_dcnlg.runs.checkpoints import Checkpoint, Snapshot
from keras_dcnlg.training import defaults
from keras_dcnlg.training.hierarchy.families import Families
from keras_dcnlg.training.hierarchy.tuner import Tuner
from keras_dcnlg.training.logs import Logs
from keras_dcnlg.training.workers import WorkerGroup


class Routed:
    """Examples, and for each node the indices of those that pass through it."""

    def __init__(self, router: Router, prep: Preprocessor, examples: Sequence[Example]) -> None:
        self.nodes, self.examples = router.nodes, examples
        reached = router.route(prep.parse(examples))
        self.under = [np.flatnonzero(np.isin(reached, router.subtree(index))) for index in range(len(self.nodes))]


class TreeTuning:
    """Tunes every node of a tree, once a `HierarchyBuilder` has its clusters and its roots."""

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
        self.group, self.logs, self.callbacks, self.nodes = group, logs, callbacks, train.nodes
        prep = families.roots[0].preprocessor
        copies = prep.copies_for(train.examples)
        # These lists have an entry for each family.
        self.train_pairs = [root.pairs(train.examples, copies) for root in families.roots]
        self.dev_pairs = [root.pairs(dev.examples, copies) for root in families.roots]
        work = defaults.epoch_work(self.train_pairs[0], len(prep.vocabulary.words))
        epochs = config.hierarchy.epochs or defaults.expert_epochs(work)
        self.tuners = [Tuner(root, config.hierarchy, epochs, group.alone) for root in families.roots]
        self.root_weights = [tuner.weights() for tuner in self.tuners]

    def run(self, checkpoint: Checkpoint, verbose: bool) -> list[Snapshot]:
        """Return each node's weights, and its report, which names its `family`.

        The nodes that `checkpoint` lacks are tuned in rounds: each worker tunes one, and then they exchange them.
        """
        group, done, names = self.group, checkpoint.snapshots, [f"node-{node.path}" for node in self.nodes]
        report = self._report(0, 0) | {"dev_loss": self.tuners[0].dev_loss(self.dev_pairs[0])}
        done[names[0]] = Snapshot(report, self.root_weights[0])
        sizes = {index: len(self.train.under[index]) for index, name in enumerate(names) if name not in done}
        rounds = list(_rounds(self.nodes, sizes, group.workers))
        assigned = [indices[group.number] if group.number < len(indices) else None for indices in rounds]
        with Progress("Tuning experts", sum(sizes[index] for index in assigned if index), verbose) as progress:
            for indices, index in zip(rounds, assigned, strict=True):
                message = b""
                if index is not None:
                    message = self._best(index, done[names[self.nodes[index].parent]], progress).encode()
                for finished, answer in zip(indices, group.exchange(message), strict=False):
                    checkpoint.save(names[finished], Snapshot.decode(answer))
            tuned = sum(done[name].facts["tuned"] for name in names[1:])
            progress.note = f"{tuned} of {len(names) - 1} differ from their parent"
        return [done[name] for name in names]

    def _best(self, index: int, parent: Snapshot, progress: Progress) -> Snapshot:
        """Tune a node from each family that it may try, and return the result with the lowest dev loss."""
        path, seed = self.nodes[index].path, self.config.seed + index
        train_rows, dev_rows = self.train.under[index], self.dev.under[index]
        is_big_enough = len(dev_rows) > 0 and len(train_rows) >= self.config.hierarchy.min_inputs
        options = self.families.options(path, parent.facts["family"])[: None if is_big_enough else 1]
        trials = []
        for family in options:
            tuner, inherits = self.tuners[family], family == parent.facts["family"]
            tuner.reset_to(parent.arrays if inherits else self.root_weights[family], seed)
            name = path if family == options[0] else f"{path}-root{family}"
            display = ShowProgress(progress, len(train_rows) / len(options), f"node {name},")
            report, dev_pairs = (
                self._report(index, family) | {"epochs": 0},
                self.dev_pairs[family].of_examples(dev_rows),
            )
            if len(dev_rows):
                report["dev_loss"] = report["parent_dev_loss"] = tuner.dev_loss(dev_pairs, self.logs.losses(name))
            if is_big_enough and tuner.owned:
                callbacks = [display, *self.logs.losses(name), *(self.callbacks(name) if self.callbacks else ())]
                train_pairs = self.train_pairs[family].of_examples(train_rows)
                report |= tuner.tune(train_pairs, dev_pairs, report["dev_loss"], seed, callbacks)
            else:
                display.on_train_end()
            for logger in self.logs.texts(name, select(self.dev.examples, dev_rows)):
                logger.write(tuner.model, report["epochs"])
            trials.append(Snapshot(report | {"tuned": report.get("blend", 0) > 0 or not inherits}, tuner.weights()))
        best = min(trials, key=lambda trial: trial.facts.get("dev_loss", 0))
        if len(trials) > 1:
            best.facts["parent_dev_loss"] = trials[0].facts["parent_dev_loss"]
            best.facts["tried"] = [[trial.facts["architecture"], trial.facts["dev_loss"]] for trial in trials]
        return best

    def _report(self, index: int, family: int) -> dict[str, Any]:
        return {
            "family": family,
            "architecture": self.families.roots[family].architecture,
            "inputs": len(self.train.under[index]),
            "dev_inputs": len(self.dev.under[index]),
        }


def _rounds(nodes: Sequence[Node], sizes: Mapping[int, int], workers: int) -> Iterator[list[int]]:
    """Yield the nodes that train at the same time: parents first, and like sizes together, so that no worker idles."""
    for _, level in itertools.groupby(sorted(sizes, key=lambda i: nodes[i].depth), key=lambda i: nodes[i].depth):
        order = sorted(level, key=lambda index: -sizes[index])
        yield from (order[start : start + workers] for start in range(0, len(order), workers))

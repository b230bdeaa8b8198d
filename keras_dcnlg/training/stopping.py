"""Early stopping that a new process can take up after the last finished epoch."""

from typing import Any

import keras

from keras_dcnlg.runs.checkpoints import Checkpoint, Snapshot


class ResumableStopping(keras.callbacks.EarlyStopping):
    """Keeps the weights that are best on dev, and saves all that decides the next epoch.

    Keras's `BackupAndRestore` forgets the dropout seeds and the best weights, so a resumed run would differ.

    Args:
        patience: With `None`, training never stops early, and the last weights are kept.

    Attributes:
        epochs: The number that are finished.
    """

    def __init__(self, patience: int | None, checkpoint: Checkpoint | None = None, name: str = "") -> None:
        super().__init__("val_nll", mode="min", patience=patience or 0, restore_best_weights=True)
        self.stops = patience is not None
        self.checkpoint, self.name = checkpoint, name
        self._saved = checkpoint.snapshots.get(name) if checkpoint else None
        self.epochs: int = self._saved.facts["epochs"] if self._saved else 0
        self.has_stopped: bool = bool(self._saved and self._saved.facts["stopped"])

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        super().on_train_begin(logs)
        if self._saved:
            (facts, arrays), self._saved = self._saved, None
            self.wait, self.best = facts["wait"], facts["best"]
            self.best_weights = [array for name, array in arrays.items() if name.startswith("best")] or None
            for index, variable in enumerate(self._variables()):
                variable.assign(arrays[f"variable{index}"])

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        if logs and self.monitor in logs:
            if self.stops:
                super().on_epoch_end(epoch, logs)
            else:
                self.best = logs[self.monitor]
        self.epochs = epoch + 1
        if self.checkpoint:
            arrays = {f"variable{index}": variable.numpy() for index, variable in enumerate(self._variables())}
            arrays |= {f"best{index}": array for index, array in enumerate(self.best_weights or ())}
            facts = {"epochs": self.epochs, "stopped": self.model.stop_training, "wait": self.wait, "best": self.best}
            self.checkpoint.save(self.name, Snapshot(facts, arrays))

    def _variables(self) -> list[keras.Variable]:
        return [*self.model.variables, *self.model.optimizer.variables]

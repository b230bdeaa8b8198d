"""Early stopping that a new process can take up after the last finished epoch."""

from typing import Any

import keras

from keras_dcnlg.runs.checkpoints import Checkpoint, Snapshot


class ResumableStopping(keras.callbacks.EarlyStopping):
    """Keeps the weights that are best on dev, and saves all that decides the next epoch.

    Keras's `BackupAndRestore` forgets the dropout seeds and the best weights, so a resumed run would differ.

    Args:
        patience: With `None`, training never stops early, and the last weights are kept.
        tolerance: Later weights are kept if their dev loss is within so much of the best.

    Attributes:
        epochs: The number that are finished.
        loss: The dev loss of the weights that are kept.
    """

    def __init__(
        self, patience: int | None, checkpoint: Checkpoint | None = None, name: str = "", tolerance: float = 0.0
    ) -> None:
        super().__init__("val_nll", mode="min", patience=patience or 0, restore_best_weights=True)
        self.stops, self.tolerance = patience is not None, tolerance
        self.loss: float | None = None
        self.checkpoint, self.name = checkpoint, name
        self._saved = checkpoint.snapshots.get(name) if checkpoint else None
        self.epochs: int = self._saved.facts["epochs"] if self._saved else 0
        self.has_stopped: bool = bool(self._saved and self._saved.facts["stopped"])

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        super().on_train_begin(logs)
        if self._saved:
            (facts, arrays), self._saved = self._saved, None
            self.wait, self.best = facts["wait"], facts["best"]
            self.loss = facts.get("loss", self.best)
            self.best_weights = [array for name, array in arrays.items() if name.startswith("best")] or None
            for index, variable in enumerate(self._variables()):
                variable.assign(arrays[f"variable{index}"])

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        if logs and self.monitor in logs:
            loss = logs[self.monitor]
            if not self.stops or self.best is None or loss < self.best + self.tolerance:
                self.loss, self.best = loss, loss if self.best is None else min(loss, self.best)
                self.wait, self.best_weights = 0, self.model.get_weights() if self.stops else None
            else:
                super().on_epoch_end(epoch, logs)
        self.epochs = epoch + 1
        if self.checkpoint:
            arrays = {f"variable{index}": variable.numpy() for index, variable in enumerate(self._variables())}
            arrays |= {f"best{index}": array for index, array in enumerate(self.best_weights or ())}
            facts = {"epochs": self.epochs, "stopped": self.model.stop_training, "wait": self.wait, "best": self.best}
            self.checkpoint.save(self.name, Snapshot(facts | {"loss": self.loss}, arrays))

    def _variables(self) -> list[keras.Variable]:
        return [*self.model.variables, *self.model.optimizer.variables]

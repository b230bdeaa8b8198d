"""Report a `fit` to a progress display that may span many."""

from typing import Any

import keras

from keras_dcnlg.display import Progress


class ShowProgress(keras.callbacks.Callback):
    """Advances `progress` by `share` over one `fit`, however early it stops.

    Args:
        progress: The display.
        share: This fit's part of the display's total.
        label: What is being trained.
    """

    def __init__(self, progress: Progress, share: float, label: str = "") -> None:
        super().__init__()
        self.progress, self.share, self.label = progress, share, label
        self._left, self._steps_left = share, 0

    def on_epoch_begin(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        self._steps_left = self.params["steps"] * (self.params["epochs"] - epoch)

    def on_train_batch_end(self, batch: int, logs: dict[str, Any] | None = None) -> None:
        amount = self._left / max(self._steps_left - batch, 1)
        self._left -= amount
        self.progress.advance(amount)

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        dev = f", dev loss {logs['val_nll']:.3f}" if logs and "val_nll" in logs else ""
        self.progress.note = f"{self.label} epoch {epoch + 1}{dev}".strip()

    def on_train_end(self, logs: dict[str, Any] | None = None) -> None:
        self.progress.advance(self._left)

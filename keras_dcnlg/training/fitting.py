"""What training the root and training an expert have in common."""

import functools
from collections.abc import Sequence
from pathlib import Path

import keras
import tensorflow as tf

from keras_dcnlg.models import Generator


@functools.cache  # Two strategies in one process would give their collective ops the same keys.
def mirrored_strategy() -> tf.distribute.MirroredStrategy:
    """All GPUs, or else all logical CPUs."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy([device.name for device in devices])


def adam(learning_rate: float | keras.optimizers.schedules.LearningRateSchedule) -> keras.optimizers.Optimizer:
    return keras.optimizers.Adam(learning_rate, beta_2=0.98, global_clipnorm=1.0)


def node_logs(log_dir: Path | None, path: str) -> list[keras.callbacks.Callback]:
    """Each node is a TensorBoard run of its own, named by its path."""
    return [keras.callbacks.TensorBoard(log_dir / path, write_graph=False)] if log_dir else []


def fit_with_early_stopping(
    model: Generator,
    train: tf.distribute.DistributedDataset,
    dev: tf.distribute.DistributedDataset | None,
    epochs: int,
    patience: int,
    callbacks: Sequence[keras.callbacks.Callback],
    baseline: float | None = None,
) -> tuple[int, float | None]:
    """Leave `model` with its best weights on dev. Returns the number of epochs run, and the best dev loss."""
    stopping = keras.callbacks.EarlyStopping(
        "val_nll", mode="min", patience=patience, baseline=baseline, restore_best_weights=True
    )
    callbacks = [*callbacks, stopping] if dev is not None else list(callbacks)
    history = model.fit(train, validation_data=dev, epochs=epochs, callbacks=callbacks, shuffle=False, verbose=0)
    return len(history.epoch), min(history.history.get("val_nll", []), default=None)

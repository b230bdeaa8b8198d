"""What training the root and training an expert have in common."""

import functools
from collections.abc import Sequence
from pathlib import Path

import keras
import tensorflow as tf

from keras_dcnlg.models import Generator

WEIGHT_DECAY = 0.05


@functools.cache  # Two strategies in one process would give their collective ops the same keys.
def mirrored_strategy() -> tf.distribute.MirroredStrategy:
    """All GPUs, or else all logical CPUs."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy([device.name for device in devices])


def adam(learning_rate: float) -> keras.optimizers.Optimizer:
    return keras.optimizers.Adam(learning_rate, beta_2=0.98, global_clipnorm=1.0)


def muon(learning_rate: keras.optimizers.schedules.LearningRateSchedule) -> keras.optimizers.Optimizer:
    """Muon for the large matrices, and AdamW for the rest. In the few epochs of a root it learns more than Adam."""
    return keras.optimizers.Muon(
        learning_rate,
        momentum=0.9,
        adam_beta_2=0.98,
        weight_decay=WEIGHT_DECAY,
        adam_weight_decay=WEIGHT_DECAY,
        global_clipnorm=1.0,
        exclude_layers=["table", "planner", "marks", "scale", "adapter"],
    )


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
) -> tuple[int, float | None]:
    """Leave `model` with its best weights on dev. Returns the number of epochs run, and the best dev loss."""
    stopping = keras.callbacks.EarlyStopping("val_nll", mode="min", patience=patience, restore_best_weights=True)
    callbacks = [*callbacks, stopping] if dev is not None else list(callbacks)
    history = model.fit(train, validation_data=dev, epochs=epochs, callbacks=callbacks, shuffle=False, verbose=0)
    return len(history.epoch), min(history.history.get("val_nll", []), default=None)

"""What training the root and training an expert have in common."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from keras_dcnlg.models import Generator
from keras_dcnlg.training.muon import Muon
from keras_dcnlg.training.stopping import ResumableStopping

WEIGHT_DECAY = 0.05


def warm_cosine(peak: float, steps: int, warm_up: int) -> keras.optimizers.schedules.LearningRateSchedule:
    """Return a learning rate that rises to its peak over `warm_up` of the steps, and then falls to 0."""
    return keras.optimizers.schedules.CosineDecay(peak / 100, steps - warm_up, warmup_target=peak, warmup_steps=warm_up)


def adam(learning_rate: float | keras.optimizers.schedules.LearningRateSchedule) -> keras.optimizers.Optimizer:
    return keras.optimizers.Adam(learning_rate, beta_2=0.98, global_clipnorm=_clip_norm())


def muon(learning_rate: keras.optimizers.schedules.LearningRateSchedule) -> keras.optimizers.Optimizer:
    """Return Muon for the large matrices, with AdamW for the rest.

    In the few epochs of a root it learns more than Adam.
    """
    excluded = ("table", "embedding", "planner", "marks", "scale", "adapter", "copy_gate")
    return Muon(learning_rate, WEIGHT_DECAY, excluded, global_clipnorm=_clip_norm())


def fit_with_early_stopping(
    model: Generator,
    train: tf.distribute.DistributedDataset,
    dev: tf.distribute.DistributedDataset | None,
    epochs: int,
    stopping: ResumableStopping,
    callbacks: Sequence[keras.callbacks.Callback],
) -> tuple[int, float | None]:
    """Leave `model` with its best weights on dev. Returns the number of epochs run, and the best dev loss."""
    model.fit(
        train,
        validation_data=dev,
        epochs=epochs,
        initial_epoch=epochs if stopping.has_stopped else stopping.epochs,
        callbacks=[stopping, *callbacks],
        shuffle=False,
        verbose=0,
    )
    return stopping.epochs, stopping.best


def _clip_norm() -> float:
    """Return each replica's share of a clipping norm of 1, since Keras clips the replicas' gradients before it sums
    them.
    """
    return 1 / tf.distribute.get_strategy().num_replicas_in_sync

"""What training the root and an expert share: optimizers, schedules, and early stopping that can be resumed."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.compat import variable_index
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.models import Generator
from keras_dcnlg.runs.checkpoints import Checkpoint, Snapshot

QUINTIC, STEPS = (3.4445, -4.7750, 2.0315), 5  # Of the Newton-Schulz iteration, as Jordan et al. (2024) give it.
MOMENTUM, BETA_2, EPSILON = 0.9, 0.98, 1e-7
ADAM_RMS = 0.2  # Muon's updates are scaled to Adam's usual size, so that both take one learning rate.
WEIGHT_DECAY = 0.05


@saveable
class Muon(keras.optimizers.Optimizer):
    """Muon for the matrices, and AdamW for other weights. It makes the updates of `keras.optimizers.Muon`.

    Keras's works out the learning rate again for each weight, and so takes three times as long to trace.

    Args:
        learning_rate: A number or a schedule.
        decay_rate: The decoupled weight decay.
        excluded: A matrix with one of these in its path gets AdamW.
    """

    def __init__(self, learning_rate: Any, decay_rate: float, excluded: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(learning_rate, **kwargs)
        self.decay_rate, self.excluded = decay_rate, tuple(excluded)

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self._moments = []
        for variable in variables:
            is_adam = variable.ndim != 2 or any(word in variable.path for word in self.excluded)
            names = ("momentum", "velocity") if is_adam else ("momentum",)
            self._moments.append([self.add_variable_from_reference(variable, name) for name in names])

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor) -> None:
        first, *second = (moment.value for moment in self._moments[variable_index(self, variable)])
        gradient, rate = tf.convert_to_tensor(gradient), tf.cast(learning_rate, variable.dtype)
        decay = variable * (rate * self.decay_rate)
        if second:
            step = tf.cast(self.iterations + 1, variable.dtype)
            variable.assign_sub(decay)
            handles = {"var": variable.handle, "m": first.handle, "v": second[0].handle}
            betas = {"beta1": MOMENTUM, "beta2": BETA_2, "beta1_power": MOMENTUM**step, "beta2_power": BETA_2**step}
            tf.raw_ops.ResourceApplyAdam(**handles, **betas, lr=rate, epsilon=EPSILON, grad=gradient)
        else:
            momentum = gradient + MOMENTUM * first
            first.assign(momentum)
            size = rate * (ADAM_RMS * max(variable.shape) ** 0.5)
            variable.assign_sub(decay + size * orthogonalised(gradient + MOMENTUM * momentum))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"decay_rate": self.decay_rate, "excluded": self.excluded}


def orthogonalised(matrix: tf.Tensor) -> tf.Tensor:
    """Return the matrix with its singular values brought near to 1."""
    rows, columns = matrix.shape
    if rows > columns:
        return tf.transpose(orthogonalised(tf.transpose(matrix)))
    (a, b, c), identity = QUINTIC, tf.eye(rows)
    matrix /= tf.norm(matrix) + EPSILON
    for _ in range(STEPS):
        gram = tf.matmul(matrix, matrix, transpose_b=True)
        matrix = tf.matmul(a * identity + tf.matmul(gram, b * identity + c * gram), matrix)
    return matrix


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


def _clip_norm() -> float:
    """Return each replica's share of a clipping norm of 1, as Keras clips their gradients before it sums them."""
    return 1 / tf.distribute.get_strategy().num_replicas_in_sync


class ResumableStopping(keras.callbacks.EarlyStopping):
    """Keeps the weights that are best on dev, and saves all that decides the next epoch.

    Keras's `BackupAndRestore` forgets the dropout seeds and the best weights, so a resumed run would differ.

    Args:
        patience: With `None`, training never stops early, and the last weights are kept.
        checkpoint: Where the state is saved after each epoch, and read from at the start.
        name: The state's name there.

    Attributes:
        epochs: The number of finished epochs.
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

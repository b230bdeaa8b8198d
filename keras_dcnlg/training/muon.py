"""The Muon optimizer, in few ops."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.compat import variable_index
from keras_dcnlg.layers.base import saveable

QUINTIC, STEPS = (3.4445, -4.7750, 2.0315), 5  # Of the Newton-Schulz iteration, as Jordan et al. (2024) give it.
MOMENTUM, BETA_2, EPSILON = 0.9, 0.98, 1e-7
ADAM_RMS = 0.2  # Muon's updates are scaled to Adam's usual size, so that both take one learning rate.


@saveable
class Muon(keras.optimizers.Optimizer):
    """Muon for the matrices, and AdamW for other weights. It makes the updates of `keras.optimizers.Muon`.

    Keras's works out the learning rate again for each weight, and takes more ops than a small model's whole step.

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
        for one in variables:
            is_adam = one.ndim != 2 or any(word in one.path for word in self.excluded)
            names = ("momentum", "velocity") if is_adam else ("momentum",)
            self._moments.append([self.add_variable_from_reference(one, name) for name in names])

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

"""Additive attention."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Layer, Shape, build_for, mask_logits, project, saveable, softmax
from keras_dcnlg.layers.dense import Dense


@saveable
class BahdanauAttention(Layer):
    """Attention with the energies `v · tanh(W query + U value) + bias`.

    Args:
        units: The width inside the `tanh`.

    Call arguments:
        query: `[batch, steps, query_size]`.
        value: `[batch, positions, value_size]`.
        value_mask: `[batch, positions]`; masked positions get no attention.
        keys: `project(value)`, for a decoder that computes it once and then steps.
        bias: `[batch, steps, positions]`, added to the energies.

    Returns:
        The context `[batch, steps, value_size]` and the energies `[batch, steps, positions]`.

    Example:
        >>> context, energies = BahdanauAttention(4)(keras.ops.ones((2, 3, 8)), keras.ops.ones((2, 5, 6)))
        >>> context.shape, energies.shape
        (TensorShape([2, 3, 6]), TensorShape([2, 3, 5]))
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.input_spec = keras.InputSpec(ndim=3)
        self.of_query = Dense(units, use_bias=False, name="of_query")
        self.project = Dense(units, name="project")

    def build(self, query_shape: Shape, value_shape: Shape) -> None:
        build_for(query_shape[-1] or 0, self.of_query)
        build_for(value_shape[-1] or 0, self.project)
        self.scale = self.add_weight(name="scale", shape=(self.units, 1))

    def call(
        self,
        query: tf.Tensor,
        value: tf.Tensor,
        value_mask: tf.Tensor | None = None,
        keys: tf.Tensor | None = None,
        bias: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        self.check_ranks(value=(value, 3))
        keys = self.project(value) if keys is None else keys
        joint = tf.tanh(self.of_query(query)[:, :, None] + keys[:, None])  # [batch, steps, positions, units]
        energies = tf.squeeze(project(joint, self.scale), -1)
        if bias is not None:
            energies += bias
        if value_mask is not None:
            energies = mask_logits(tf.cast(value_mask, tf.bool)[:, None], energies)
        return tf.matmul(softmax(energies), value), energies

    def compute_mask(self, query: tf.Tensor, previous_mask: tf.Tensor | None) -> list[tf.Tensor | None]:
        return [previous_mask, previous_mask]

    def compute_output_shape(self, query_shape: Shape, value_shape: Shape) -> tuple[Shape, Shape]:
        return (*query_shape[:2], value_shape[-1]), (*query_shape[:2], value_shape[1])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units}

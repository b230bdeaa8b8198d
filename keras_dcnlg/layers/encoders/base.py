"""What the encoders share, and the encoder that reads each record alone."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Dense, Layer, Shape, build_for, mask_logits, saveable


class Encoder(Layer):
    """The base of the encoders. A subclass implements `encode`.

    Call arguments:
        inputs: `[batch, positions, size]`; the output has the same shape.
        mask: `[batch, positions]`. Masked positions are skipped, wherever they are, and come out as zeros.
    """

    def __init__(self, depth: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.depth, self.dropout = depth, dropout
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3)

    def call(self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False) -> tf.Tensor:
        mask = mask_of(inputs, mask)
        return self.encode(inputs, mask, training) * tf.cast(mask, inputs.dtype)[..., None]

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        raise NotImplementedError

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


def mask_of(inputs: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    """Return the mask as booleans, all true if there is none."""
    return tf.ones(tf.shape(inputs)[:2], tf.bool) if mask is None else tf.cast(mask, tf.bool)


def max_pool(states: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Return `[batch, size]`: each unit's greatest value over the real positions."""
    return tf.reduce_max(mask_logits(mask[..., None], states), axis=1)


@saveable
class MaxEncoder(Encoder):
    """`tanh(W x + b)` on each record. Only max-pooling, for the decoder's first vector, brings records together.

    Args:
        depth: The number of such layers.
        dropout: The dropout rate on their inputs.

    Example:
        >>> MaxEncoder()(keras.ops.ones((2, 5, 8))).shape
        TensorShape([2, 5, 8])
    """

    def __init__(self, depth: int = 1, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(depth, dropout, **kwargs)
        self.drop = keras.layers.Dropout(dropout)

    def build(self, input_shape: Shape) -> None:
        size = input_shape[-1] or 0
        self.hidden = [Dense(size, activation="tanh", name=f"hidden{n}") for n in range(self.depth)]
        build_for(size, *self.hidden)

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        for layer in self.hidden:
            inputs = layer(self.drop(inputs, training=training))
        return inputs

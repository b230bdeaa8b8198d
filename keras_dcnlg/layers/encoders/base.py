"""What the encoders share."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Layer, Shape, mask_logits


class Encoder(Layer):
    """The base of the encoders. A subclass implements `encode`.

    Call arguments:
        inputs: `[batch, positions, size]`; the output has the same shape.
        mask: `[batch, positions]`. Masked positions are skipped, wherever they are, and come out as zeros.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_spec = keras.InputSpec(ndim=3)

    def call(self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False) -> tf.Tensor:
        mask = mask_of(inputs, mask)
        return self.encode(inputs, mask, training) * tf.cast(mask, inputs.dtype)[..., None]

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        raise NotImplementedError

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor | None) -> tf.Tensor | None:
        return previous_mask

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


def mask_of(inputs: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    return tf.ones(tf.shape(inputs)[:2], tf.bool) if mask is None else tf.cast(mask, tf.bool)


def max_pool(states: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Return `[batch, size]`: each unit's greatest value over the real positions."""
    return tf.reduce_max(mask_logits(mask[..., None], states), axis=1)

"""The recurrent encoder."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Shape, build_for, saveable
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.text.ops import ints, take, true_first


@saveable
class BiLSTMEncoder(keras.layers.Layer):
    """A bidirectional LSTM with a residual connection and layer normalisation.

    Args:
        units: The width of each direction.
        dropout: The dropout rate on the inputs and on the LSTMs' outputs.

    Call arguments:
        inputs: `[batch, positions, size]`; the output has the same shape.
        mask: `[batch, positions]`. Masked positions are skipped, wherever they are, and come out as zeros.

    Example:
        >>> BiLSTMEncoder(units=16)(keras.ops.ones((2, 5, 8))).shape
        TensorShape([2, 5, 8])
    """

    def __init__(self, units: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.dropout = units, dropout
        self.supports_masking = True
        self.forwards = FusedLSTM(units, return_sequences=True, name="forwards")
        self.backwards = FusedLSTM(units, return_sequences=True, name="backwards")
        self.drop = keras.layers.Dropout(dropout)
        self.norm = keras.layers.LayerNormalization(epsilon=1e-5, name="norm")

    def build(self, input_shape: Shape) -> None:
        size = input_shape[-1] or 0
        self.merge = keras.layers.Dense(size, name="merge")
        build_for(size, self.forwards, self.backwards, self.norm)
        build_for(2 * self.units, self.merge)

    def call(self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False) -> tf.Tensor:
        mask = tf.ones(tf.shape(inputs)[:2], tf.bool) if mask is None else tf.cast(mask, tf.bool)
        # With the real positions packed to the left, the LSTMs need no mask and can run fused.
        order, lengths = true_first(mask), tf.reduce_sum(ints(mask), axis=1)
        packed = take(self.drop(inputs, training=training), order)
        backwards = tf.reverse_sequence(self.backwards(tf.reverse_sequence(packed, lengths, 1)), lengths, 1)
        both = self.drop(tf.concat([self.forwards(packed), backwards], axis=-1), training=training)
        states = self.norm(inputs + take(self.merge(both), tf.argsort(order)))
        return states * tf.cast(mask, states.dtype)[..., None]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "dropout": self.dropout}

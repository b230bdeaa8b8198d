"""The encoder that reads each record alone."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Shape, build_for, saveable
from keras_dcnlg.layers.dense import Dense
from keras_dcnlg.layers.encoders.base import Encoder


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
        super().__init__(**kwargs)
        self.depth, self.dropout = depth, dropout
        self.drop = keras.layers.Dropout(dropout)

    def build(self, input_shape: Shape) -> None:
        size = input_shape[-1] or 0
        self.hidden = [Dense(size, activation="tanh", name=f"hidden{n}") for n in range(self.depth)]
        build_for(size, *self.hidden)

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        for layer in self.hidden:
            inputs = layer(self.drop(inputs, training=training))
        return inputs

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"depth": self.depth, "dropout": self.dropout}

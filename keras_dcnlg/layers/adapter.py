"""The small set of weights that an expert owns."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Layer, Shape, project, row_vectors, saveable, weight_key
from keras_dcnlg.tensors.types import Expert


@saveable
class Adapter(Layer):
    """A gain, a bias and a low-rank correction: `x * gain + bias + tanh(x @ down) @ up`. It starts as the identity.

    These are cheap to gather for each row, so one batch can mix many experts.

    Args:
        rank: The width of the correction.

    Call arguments:
        inputs: `[batch, ..., size]`; the output has the same shape.
        expert: Optionally, each row's own weights. The inputs must then be `[batch, steps, size]`.

    Example:
        >>> Adapter(rank=4)(keras.ops.ones((2, 5, 8))).shape
        TensorShape([2, 5, 8])
    """

    def __init__(self, rank: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rank = rank
        self.supports_masking = True
        self.input_spec = keras.InputSpec(min_ndim=2)

    def build(self, input_shape: Shape) -> None:
        size = input_shape[-1]
        self.gain = self.add_weight(name="gain", shape=(size,), initializer="ones")
        self.bias = self.add_weight(name="bias", shape=(size,), initializer="zeros")
        self.down = self.add_weight(name="down", shape=(size, self.rank))
        self.up = self.add_weight(name="up", shape=(self.rank, size), initializer="zeros")
        self.input_spec = keras.InputSpec(min_ndim=2, axes={-1: size})

    def call(self, inputs: tf.Tensor, expert: Expert | None = None) -> tf.Tensor:
        if expert:
            self.check_ranks(inputs=(inputs, 3))

        def times(vectors: tf.Tensor, matrix: keras.Variable) -> tf.Tensor:
            return tf.matmul(vectors, expert[weight_key(self, matrix)]) if expert else project(vectors, matrix)

        correction = times(tf.tanh(times(inputs, self.down)), self.up)
        return inputs * row_vectors(self, self.gain, expert) + row_vectors(self, self.bias, expert) + correction

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape

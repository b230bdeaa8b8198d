"""Keras's layer normalisation, in a third of the ops."""

import keras
import tensorflow as tf

from keras_dcnlg.tensors.ops import floats


class LayerNormalization(keras.layers.LayerNormalization):
    """`keras.layers.LayerNormalization` over the last axis, with a scale and an offset. It computes in float32."""

    def __init__(self, name: str) -> None:
        super().__init__(epsilon=1e-5, name=name)

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        centred = floats(inputs) - tf.reduce_mean(floats(inputs), axis=-1, keepdims=True)
        scale = tf.math.rsqrt(tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True) + self.epsilon)
        return tf.cast(tf.nn.bias_add(centred * scale * floats(self.gamma), floats(self.beta)), self.compute_dtype)

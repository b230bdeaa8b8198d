"""Keras's dense layer, with a quicker gradient for sequences."""

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import project


class Dense(keras.layers.Dense):
    """`keras.layers.Dense` as one matrix product, whatever the rank of its input."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        outputs = project(inputs, self.kernel)
        return self.activation(tf.nn.bias_add(outputs, self.bias) if self.use_bias else outputs)

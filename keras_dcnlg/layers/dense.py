"""The matrix products that may run in lower precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import project
from keras_dcnlg.layers.embeddings import TiedEmbedding


class Dense(keras.layers.Dense):
    """Keras's layer, but its result is float32 whatever it computes in: penalties and sums need the precision."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        outputs = tf.cast(project(inputs, self.kernel), tf.float32)
        return self.activation(outputs + tf.cast(self.bias, tf.float32) if self.use_bias else outputs)


@contextmanager
def mixed_precision(model: keras.Model, enabled: bool = True) -> Iterator[None]:
    """Within it, functions that are traced run the model's dense layers and word logits in bfloat16.

    That type has float32's range, so no loss needs scaling. The weights stay float32, and so does an export.
    """
    layers = [layer for layer in model._flatten_layers() if enabled and isinstance(layer, Dense | TiedEmbedding)]
    policies = [layer.dtype_policy for layer in layers]
    for layer in layers:
        layer.dtype_policy = "mixed_bfloat16"
    try:
        yield
    finally:
        for layer, policy in zip(layers, policies, strict=True):
            layer.dtype_policy = policy

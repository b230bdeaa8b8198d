"""What the layers share."""

import keras
import tensorflow as tf

from keras_dcnlg.registration import PACKAGE

Shape = tuple[int | None, ...]
# For a batch that mixes experts: each row's own value of some weights, by `weight_key`. Shapes are `[batch, ...]`.
Expert = dict[str, tf.Tensor]

IMPOSSIBLE = -1e9  # A logit for what cannot be chosen. Unlike infinity, it keeps gradients finite.

saveable = keras.saving.register_keras_serializable(package=PACKAGE)


def weight_key(layer: keras.layers.Layer, weight: keras.Variable) -> str:
    return f"{layer.name}.{weight.name}"


def row_vectors(layer: keras.layers.Layer, weight: keras.Variable, expert: Expert | None) -> tf.Tensor:
    """A vector of weights, ready to meet `[batch, steps, size]`: the layer's own, or each row's expert's."""
    return expert[weight_key(layer, weight)][:, None] if expert else tf.convert_to_tensor(weight)


def project(inputs: tf.Tensor, matrix: tf.Tensor, transpose: bool = False) -> tf.Tensor:
    """`[..., size] @ matrix`, as one product: letting `matmul` broadcast makes the gradient much slower."""
    flat = tf.matmul(tf.reshape(inputs, [-1, matrix.shape[int(transpose)]]), matrix, transpose_b=transpose)
    outputs = tf.reshape(flat, tf.concat([tf.shape(inputs)[:-1], flat.shape[-1:]], axis=0))
    outputs.set_shape([*inputs.shape[:-1], flat.shape[-1]])
    return outputs


def build_for(size: int, *layers: keras.layers.Layer | None) -> None:
    """Build layers that take `[batch, steps, size]`. One that is switched off is `None`."""
    for layer in layers:
        if layer is not None:
            layer.build((None, None, size))

"""The base class of the layers, their helpers, and quicker forms of Keras's `Dense` and `LayerNormalization`."""

import inspect
from string import ascii_lowercase
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.compat import all_layers
from keras_dcnlg.startup import PACKAGE
from keras_dcnlg.tensors.ops import floats
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert

Shape = tuple[int | None, ...]
saveable = keras.saving.register_keras_serializable(package=PACKAGE)


class Layer(keras.layers.Layer):
    """A Keras layer that passes its dtype policy and `trainable=False` on to its sub-layers.

    Each constructor argument must be kept as an attribute of the same name, from which `get_config` reads it.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and isinstance(value, keras.layers.Layer | list | dict):
            for layer in keras.tree.flatten(value):
                if isinstance(layer, keras.layers.Layer):
                    for inner in all_layers(layer):
                        inner.dtype_policy = self.dtype_policy
                    if not self.trainable:
                        layer.trainable = False
        super().__setattr__(name, value)

    def get_config(self) -> dict[str, Any]:
        arguments = {name: getattr(self, name) for name in argument_names(type(self))}
        # Keras wraps an attribute that is a dict in a tracker, which must not get into the config.
        plain = {name: dict(value) for name, value in arguments.items() if isinstance(value, dict)}
        return super().get_config() | arguments | plain

    def cast(self, tensor: tf.Tensor) -> tf.Tensor:
        """Cast a tensor or a weight to `compute_dtype`. Keras does so by itself only inside `call`."""
        return tf.cast(tensor, self.compute_dtype)

    def check_ranks(self, **arguments: tuple[tf.Tensor, int]) -> None:
        """Raise `ValueError` unless each tensor has its rank. `input_spec` covers only a first, plain argument."""
        for name, (tensor, rank) in arguments.items():
            if tensor.shape.rank not in (rank, None):
                raise ValueError(
                    f"{type(self).__name__}: `{name}` must have {rank} dimensions. Received: shape {tensor.shape}."
                )


def argument_names(kind: type[Layer]) -> list[str]:
    """Return the names of a layer's constructor arguments and its bases'. Only this package's classes count."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith(f"{PACKAGE}.") and "__init__" in vars(base)]
    return [name for base in ours for name in inspect.getfullargspec(vars(base)["__init__"]).args[1:]]


def mask_logits(allowed: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Set logits that are not `allowed` to `IMPOSSIBLE`, or as near as their dtype comes."""
    dtype = tf.as_dtype(logits.dtype)
    return tf.where(allowed, logits, tf.constant(max(IMPOSSIBLE, float(dtype.min) / 2), dtype))


def softmax(logits: tf.Tensor) -> tf.Tensor:
    """Apply `tf.nn.softmax` with the rank stated: inside a search loop Grappler loses it, and prints a warning."""
    return tf.nn.softmax(tf.ensure_shape(logits, [None] * logits.shape.rank))


def weight_key(layer: keras.layers.Layer, weight: keras.Variable) -> str:
    """Return the key under which an `Expert` holds its value of a weight."""
    return f"{layer.name}.{weight.name}"


def row_vectors(layer: keras.layers.Layer, weight: keras.Variable, expert: Expert | None) -> tf.Tensor:
    """Return the layer's `[size]` weight, or with an `expert` each row's value of it as `[batch, 1, size]`."""
    return expert[weight_key(layer, weight)][:, None] if expert else tf.convert_to_tensor(weight)


def project(inputs: tf.Tensor, matrix: tf.Tensor, transpose: bool = False) -> tf.Tensor:
    """Multiply `[..., size]` by a matrix, as one product: letting `matmul` broadcast makes the gradient much slower."""
    axes = ascii_lowercase[: inputs.shape.rank - 1]
    return tf.raw_ops.Einsum(inputs=[inputs, matrix], equation=f"{axes}y,{'zy' if transpose else 'yz'}->{axes}z")


def build_for(size: int, *layers: keras.layers.Layer | None) -> None:
    """Build layers that take `[batch, steps, size]`, skipping any that is `None`."""
    for layer in layers:
        if layer is not None:
            layer.build((None, None, size))


class Dense(keras.layers.Dense):
    """`keras.layers.Dense` as one matrix product, whatever the rank of its input."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        outputs = project(inputs, self.kernel)
        return self.activation(tf.nn.bias_add(outputs, self.bias) if self.use_bias else outputs)


class LayerNormalization(keras.layers.LayerNormalization):
    """`keras.layers.LayerNormalization` over the last axis, with a scale and an offset. It computes in float32."""

    def __init__(self, name: str) -> None:
        super().__init__(epsilon=1e-5, name=name)

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        centred = floats(inputs) - tf.reduce_mean(floats(inputs), axis=-1, keepdims=True)
        scale = tf.math.rsqrt(tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True) + self.epsilon)
        return tf.cast(tf.nn.bias_add(centred * scale * floats(self.gamma), floats(self.beta)), self.compute_dtype)

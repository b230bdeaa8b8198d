"""What a model keeps of its training data: Mem2Seq's pairs, or the templates."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

Layout = Mapping[str, tuple[str, Sequence[int]]]  # Each array's dtype and shape.


class Store(keras.layers.Layer):
    """Named arrays, held as frozen weights. They are saved and cloned with a model, and stay out of its graph."""

    def __init__(self, layout: Layout, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for name, (dtype, shape) in sorted(layout.items()):
            self.add_weight(name=name, shape=shape, dtype=dtype, initializer="zeros", trainable=False, autocast=False)
        self.built = True

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray], **kwargs: Any) -> Self:
        store = cls({name: (array.dtype.name, array.shape) for name, array in arrays.items()}, **kwargs)
        store.set_weights([arrays[weight.name] for weight in store.weights])
        return store

    @property
    def layout(self) -> Layout:
        return {weight.name: (weight.dtype, list(weight.shape)) for weight in self.weights}

    def array(self, name: str) -> tf.Tensor:
        return tf.convert_to_tensor(next(weight for weight in self.weights if weight.name == name))

    def rows(self, name: str, chosen: tf.Tensor) -> tf.Tensor:
        """Return `[batch, length, columns]`: the `[batch]` rows of a ragged array, padded with 0. Row -1 is empty."""
        starts = self.array(f"{name}_starts")
        first, end = tf.gather(starts, tf.maximum(chosen, 0)), tf.gather(starts, chosen + 1)
        index = first[:, None] + tf.range(tf.maximum(tf.reduce_max(end - first), 1))
        inside = tf.cast(index < end[:, None], tf.int32)
        return tf.gather(self.array(name), index * inside) * inside[..., None]


def ragged_arrays(name: str, cells: np.ndarray, lengths: Sequence[int] | np.ndarray) -> dict[str, np.ndarray]:
    """Return what `Store.rows` reads, from all the rows' `[cells, columns]` ids end to end."""
    return {name: cells.astype("int32"), f"{name}_starts": np.cumsum([0, *lengths], dtype="int32")}

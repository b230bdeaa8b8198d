"""Embeddings for the source's features and for the decoder's words."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Layer, Shape, project, row_vectors, saveable, weight_key
from keras_dcnlg.tensors.ops import floats, ints, take
from keras_dcnlg.tensors.types import Expert, Memory, Tensors


def _look_up(table: keras.Variable, ids: tf.Tensor) -> tf.Tensor:
    # A reshape is free, and makes the table's gradient dense. Adam treats sparse ones differently, and more slowly.
    return tf.gather(tf.reshape(table, table.shape), ids)


def filled_positions(features: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """Return `[batch, positions]`: whether any feature has an id above 0. A feature may have a last axis of ids."""
    filled = [keras.ops.any(ids > 0, axis=-1) if len(ids.shape) == 3 else ids > 0 for ids in features.values()]
    return keras.ops.any(keras.ops.stack(filled, axis=-1), axis=-1)


@saveable
class SummedEmbedding(Layer):
    """Embeds several integer features of each position, and adds them up.

    Args:
        sizes: The number of ids of each feature. Id 0 adds nothing; a position whose ids are all 0 is masked.
        units: The width of the output.

    Call arguments:
        inputs: A dict with `[batch, positions]` ids for each feature. The output is `[batch, positions, units]`.

    Example:
        >>> SummedEmbedding({"role": 4, "word": 9}, 8)({"role": np.array([[1, 2]]), "word": np.array([[5, 0]])}).shape
        TensorShape([1, 2, 8])
    """

    GAIN = 3.0  # An embedding is this times its row of `table`.

    def __init__(self, sizes: Mapping[str, int], units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sizes, self.units = dict(sorted(sizes.items())), units

    def build(self, input_shape: Any = None) -> None:
        initializer = keras.initializers.RandomNormal(stddev=0.1)
        self.table = self.add_weight(
            name="table", shape=(sum(self.sizes.values()), self.units), initializer=initializer, autocast=False
        )

    def call(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        return self.sum_of({name: inputs[name] for name in self.sizes})

    def sum_of(self, features: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """Return the sum for only some of the features. Each may have a last axis with several ids."""
        if unknown := sorted(features.keys() - self.sizes.keys()):
            raise ValueError(f"The features must be among {list(self.sizes)}. Received: {unknown}.")
        if shapes := {name: ids.shape for name, ids in features.items() if len(ids.shape) not in (2, 3)}:
            raise ValueError(f"The ids must be [batch, positions] or [batch, positions, any]. Received: {shapes}.")
        if len(features) == 1 and len((ids := next(iter(features.values()))).shape) == 2:
            # One id for each position needs fewer ops, and a decoder asks for that at every step of a search.
            gains = tf.where(ids > 0, self.GAIN, 0.0)[..., None]
            return self.cast(_look_up(self.table, ints(ids) + self.offset_of(*features)) * gains)
        bags = [ints(tf.expand_dims(ids, -1) if len(ids.shape) == 2 else ids) for ids in features.values()]
        ids = tf.concat(bags, axis=-1)
        rows = tf.concat([bag + self.offset_of(name) for name, bag in zip(features, bags, strict=True)], axis=-1)
        weights = tf.expand_dims(self.cast(ids > 0) * self.GAIN, -1)
        return tf.reduce_sum(self.cast(_look_up(self.table, rows)) * weights, axis=-2)

    def offset_of(self, feature: str) -> int:
        """Return the row of `table` for the feature's id 0."""
        return sum(size for name, size in self.sizes.items() if name < feature)

    def compute_mask(self, inputs: Mapping[str, tf.Tensor], mask: Any = None) -> tf.Tensor:
        return filled_positions({name: inputs[name] for name in self.sizes})

    def compute_output_shape(self, input_shape: Mapping[str, Shape] | None) -> Shape:
        return (*(input_shape[next(iter(self.sizes))][:2] if input_shape else (None, None)), self.units)


@saveable
class TiedEmbedding(Layer):
    """One table of words that both embeds ids and, through `logits`, scores them.

    Args:
        vocabulary_size: The number of ids.
        units: The width of a vector.

    Call arguments:
        inputs: `[batch, steps]` ids. The output is `[batch, steps, units]`.

    Example:
        >>> words = TiedEmbedding(100, 8)
        >>> words.logits(words(np.array([[4, 7]]))).shape
        TensorShape([1, 2, 100])
    """

    def __init__(self, vocabulary_size: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size, self.units = vocabulary_size, units
        self.supports_masking = True

    def build(self, input_shape: Shape | None = None) -> None:
        initializer = keras.initializers.RandomNormal(stddev=self.units**-0.5)
        shape = (self.vocabulary_size, self.units)
        self.table = self.add_weight(name="table", shape=shape, initializer=initializer, autocast=False)
        self.bias = self.add_weight(name="bias", shape=shape[:1], initializer="zeros", autocast=False)

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return self.cast(_look_up(self.table, ints(inputs)) * (self.units**0.5 / 2))

    def shortlisted(self, ids: tf.Tensor, expert: Expert | None = None) -> Tensors:
        """Return the weights of each row's `[batch, any]` ids, for `logits`."""
        bias = take(expert[weight_key(self, self.bias)], ids) if expert else tf.gather(self.bias, ids)
        return {"word_vectors": tf.transpose(tf.gather(self.table, ids), [0, 2, 1]), "word_biases": bias[:, None]}

    def logits(self, states: tf.Tensor, expert: Expert | None = None, among: Memory | None = None) -> tf.Tensor:
        """Score `[batch, steps, units]` states, giving float32 `[batch, steps, vocabulary_size]`.

        An `expert` replaces the bias. If `among` has the result of `shortlisted`, the last axis runs over those ids.
        """
        if among and "word_vectors" in among:
            return floats(tf.matmul(states, self.cast(among["word_vectors"]))) + floats(among["word_biases"])
        products = project(self.cast(states), self.cast(self.table), transpose=True)
        return floats(products) + floats(row_vectors(self, self.bias, expert))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.units)

"""Additive attention, multi-head attention over all positions or nearby ones, and the sub-layers of a Transformer."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import (
    Dense,
    Layer,
    LayerNormalization,
    Shape,
    build_for,
    mask_logits,
    project,
    saveable,
    softmax,
)
from keras_dcnlg.tensors.ops import floats, take
from keras_dcnlg.tensors.types import IMPOSSIBLE

FEED_FORWARD_WIDTH = 2  # The width of a Transformer's hidden layer, as a multiple of the model's.
PROJECTIONS = ("query", "key", "value")
Attend = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]  # From the queries, keys and values to the result.


@saveable
class BahdanauAttention(Layer):
    """Attention with the energies `v · tanh(W query + U value) + bias`.

    Args:
        units: The width inside the `tanh`.

    Call arguments:
        query: `[batch, steps, query_size]`.
        value: `[batch, positions, value_size]`.
        value_mask: `[batch, positions]`; masked positions get no attention.
        keys: `project(value)`, for a decoder that computes it once and then steps.
        bias: `[batch, steps, positions]`, added to the energies.

    Returns:
        The context `[batch, steps, value_size]` and the energies `[batch, steps, positions]`.

    Example:
        >>> context, energies = BahdanauAttention(4)(keras.ops.ones((2, 3, 8)), keras.ops.ones((2, 5, 6)))
        >>> context.shape, energies.shape
        (TensorShape([2, 3, 6]), TensorShape([2, 3, 5]))
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.input_spec = keras.InputSpec(ndim=3)
        self.of_query = Dense(units, use_bias=False, name="of_query")
        self.project = Dense(units, name="project")

    def build(self, query_shape: Shape, value_shape: Shape) -> None:
        build_for(query_shape[-1] or 0, self.of_query)
        build_for(value_shape[-1] or 0, self.project)
        self.scale = self.add_weight(name="scale", shape=(self.units, 1))

    def call(
        self,
        query: tf.Tensor,
        value: tf.Tensor,
        value_mask: tf.Tensor | None = None,
        keys: tf.Tensor | None = None,
        bias: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        self.check_ranks(value=(value, 3))
        keys = self.project(value) if keys is None else keys
        joint = tf.tanh(self.of_query(query)[:, :, None] + keys[:, None])  # [batch, steps, positions, units]
        energies = tf.squeeze(project(joint, self.scale), -1)
        if bias is not None:
            energies += bias
        if value_mask is not None:
            energies = mask_logits(tf.cast(value_mask, tf.bool)[:, None], energies)
        return tf.matmul(softmax(energies), value), energies

    def compute_mask(self, query: tf.Tensor, previous_mask: tf.Tensor | None) -> list[tf.Tensor | None]:
        return [previous_mask, previous_mask]

    def compute_output_shape(self, query_shape: Shape, value_shape: Shape) -> tuple[Shape, Shape]:
        return (*query_shape[:2], value_shape[-1]), (*query_shape[:2], value_shape[1])


def attend(query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, heads: int, bias: tf.Tensor | float) -> tf.Tensor:
    """Apply scaled dot-product attention to `[batch, length, size]`. `bias` is float32 `[batch, 1, queries, keys]`."""
    return attend_with_weights(query, key, value, heads, bias)[0]


def attend_with_weights(
    query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, heads: int, bias: tf.Tensor | float
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the result of `attend`, and the attention weights as `[batch, heads, queries, keys]`."""
    query *= (query.shape[-1] // heads) ** -0.5
    energies = tf.matmul(_by_head(query, heads), _by_head(key, heads), transpose_b=True)
    weights = tf.cast(softmax(floats(energies) + bias), query.dtype)
    mixed = tf.transpose(tf.matmul(weights, _by_head(value, heads)), [0, 2, 1, 3])
    return tf.reshape(mixed, [tf.shape(weights)[0], -1, value.shape[-1]]), weights


def _by_head(vectors: tf.Tensor, heads: int) -> tf.Tensor:
    shape = [tf.shape(vectors)[0], -1, heads, vectors.shape[-1] // heads]
    return tf.transpose(tf.reshape(vectors, shape), [0, 2, 1, 3])


def mask_bias(allowed: tf.Tensor) -> tf.Tensor:
    """Return a bias for `attend` that hides what is not allowed."""
    return tf.where(allowed, 0.0, IMPOSSIBLE)


class Neighbourhood:
    """Local attention: a position attends to those of its own group that are at most `reach` places away.

    The positions are sorted by group and cut into blocks of `reach`. Each block attends only to itself and the two
    beside it, so the cost is linear in the length.

    Args:
        groups: `[batch, positions]` numbers, 0 for padding.
        reach: By default, as far as the largest group extends.
    """

    def __init__(self, groups: tf.Tensor, reach: int | None = None) -> None:
        self._order = tf.argsort(groups, direction="DESCENDING", stable=True)
        self._back, groups = tf.argsort(self._order), take(groups, self._order)
        self._batch, self._length = tf.shape(groups)[0], tf.shape(groups)[1]
        if reach is None:
            earlier = tf.range(self._length) - tf.searchsorted(-groups, -groups)
            reach = tf.maximum(tf.reduce_max(tf.where(groups > 0, earlier, 0)), 1)
        self._reach, self._blocks = reach, (self._length + reach - 1) // reach
        is_near = tf.abs(tf.range(3 * reach) - reach - tf.range(reach)[:, None]) <= reach
        in_group = self._as_queries(groups[..., None]) == tf.transpose(self._as_keys(groups[..., None]), [0, 2, 1])
        self._bias = mask_bias(in_group & is_near)[:, None]

    def attend(self, query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, heads: int) -> tf.Tensor:
        query, key, value = (take(vectors, self._order) for vectors in (query, key, value))
        mixed = attend(self._as_queries(query), self._as_keys(key), self._as_keys(value), heads, self._bias)
        return take(tf.reshape(mixed, [self._batch, -1, query.shape[-1]]), self._back)

    def _as_queries(self, cells: tf.Tensor) -> tf.Tensor:
        return tf.reshape(self._in_blocks(cells, 0), [-1, self._reach, cells.shape[-1]])

    def _as_keys(self, cells: tf.Tensor) -> tf.Tensor:
        blocks = self._in_blocks(cells, self._reach)
        threes = tf.concat([blocks[:, :-2], blocks[:, 1:-1], blocks[:, 2:]], axis=2)
        return tf.reshape(threes, [-1, 3 * self._reach, cells.shape[-1]])

    def _in_blocks(self, cells: tf.Tensor, margin: tf.Tensor | int) -> tf.Tensor:
        padded = tf.pad(cells, [[0, 0], [margin, self._blocks * self._reach - self._length + margin], [0, 0]])
        return tf.reshape(padded, [self._batch, -1, self._reach, cells.shape[-1]])


class Sublayer(Layer):
    """A Transformer's residual block, `inputs + merge(inner)`, as `self_attention` and `feed_forward` use it.

    The caller makes `inner` from `norm(inputs)` and the dense layers in `of`, whose widths `projections` gives by name.
    The norm comes first: after the sum, a Transformer stalls at the learning rates that suit the other models.
    """

    def __init__(self, projections: dict[str, int], inner: int, units: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.projections, self.inner, self.units, self.dropout = projections, inner, units, dropout
        self.supports_masking = True
        self.of = {name: Dense(width, name=name) for name, width in projections.items()}
        self.merge = Dense(units, name="merge")
        self.norm = LayerNormalization(name="norm")
        self.drop = keras.layers.Dropout(dropout)

    def build(self, input_shape: Any = None) -> None:
        build_for(self.units, *self.of.values(), self.norm)
        build_for(self.inner, self.merge)

    def call(self, inputs: tf.Tensor, inner: tf.Tensor, training: bool = False) -> tf.Tensor:
        return inputs + self.drop(self.merge(inner), training=training)


def attention_sublayers(depth: int, units: int, heads: int, dropout: float, name: str) -> list[Sublayer]:
    if units % heads:
        raise ValueError(f"The width must be a multiple of `heads`. Received: width {units}, heads={heads}.")
    projections = dict.fromkeys(PROJECTIONS, units)
    return [Sublayer(projections, units, units, dropout, name=f"{name}{index}") for index in range(depth)]


def feed_forward_sublayers(depth: int, units: int, dropout: float) -> list[Sublayer]:
    width = FEED_FORWARD_WIDTH * units
    return [Sublayer({"hidden": width}, width, units, dropout, name=f"feed_forward{index}") for index in range(depth)]


def self_attention(layer: Sublayer, inputs: tf.Tensor, attend: Attend, training: bool) -> tf.Tensor:
    normed = layer.norm(inputs)
    return layer(inputs, attend(*(layer.of[name](normed) for name in PROJECTIONS)), training=training)


def feed_forward(layer: Sublayer, inputs: tf.Tensor, training: bool) -> tf.Tensor:
    return layer(inputs, tf.nn.relu(layer.of["hidden"](layer.norm(inputs))), training=training)


def sinusoids(places: tf.Tensor, units: int) -> tf.Tensor:
    """Return `[places, units]`: the Transformer's encoding of positions in a sequence."""
    angles = tf.cast(places, tf.float32)[:, None] / 10_000 ** (tf.range(0.0, units, 2.0) / units)
    return tf.ensure_shape(tf.concat([tf.sin(angles), tf.cos(angles)], axis=-1), [None, units])

"""The Transformer's decoder."""

from typing import Any

import tensorflow as tf

from keras_dcnlg.layers.attention import (
    Sublayer,
    attend,
    attention_shares,
    attention_sublayers,
    feed_forward,
    feed_forward_sublayers,
    mask_bias,
    sinusoids,
    weighted_values,
)
from keras_dcnlg.layers.base import Dense, build_for, saveable
from keras_dcnlg.layers.decoders.base import Decoded, PointerDecoder, Prefix, mark_bias
from keras_dcnlg.tensors.ops import floats, merged
from keras_dcnlg.tensors.types import Expert, Memory, Tensors


@saveable
class TransformerDecoder(PointerDecoder):
    """Layers of causal self-attention, attention to the source and feed-forward, and then a pointer.

    `step` keeps each hypothesis's keys and values in its state, so a token is projected only once.

    Args:
        heads: The number of attention heads, which must divide `units`.
        **kwargs: The other arguments of `PointerDecoder`.
    """

    DEPTH = 2

    def __init__(self, vocabulary_size: int, units: int, heads: int = 4, **kwargs: Any) -> None:
        super().__init__(vocabulary_size, units, **kwargs)
        self.heads = heads
        self.to_prefix = attention_sublayers(self.depth, units, heads, self.dropout, "to_prefix")
        self.to_source = attention_sublayers(self.depth, units, heads, self.dropout, "to_source")
        self.feed_forwards = feed_forward_sublayers(self.depth, units, self.dropout)
        self.pointer = Dense(units, name="pointer")
        self.attention_marks, self.pointer_marks = self.marker("attention_marks"), self.marker("pointer_marks")

    def build(self, tokens_shape: Any = None, source_shape: Any = None) -> None:
        super().build(tokens_shape, source_shape)
        build_for(self.units, *self.to_prefix, *self.to_source, *self.feed_forwards)
        build_for(self.units, self.pointer, self.attention_marks, self.pointer_marks)

    def remember(self, source: Memory) -> Memory:
        projected = {
            f"{layer.name}.{part}": layer.of[part](source["states"])
            for layer in self.to_source
            for part in ("key", "value")
        }
        return merged(super().remember(source), projected)

    def initial_state(self, memory: Memory) -> Tensors:
        empty = tf.zeros([tf.shape(memory["key"])[0], 0, 2 * self.units], self.compute_dtype)
        return super().initial_state(memory) | {layer.name: empty for layer in self.to_prefix}

    def advance(
        self, prefix: Prefix, memory: Memory, state: Tensors | None, expert: Expert | None, training: bool
    ) -> Decoded:
        after = {}
        places = tf.range(tf.shape(prefix.inputs)[1]) if state is None else tf.shape(state["to_prefix0"])[2:3]
        hidden = self.drop(prefix.inputs + self.cast(sinusoids(places, self.units)), training=training)
        padding = mask_bias(memory["key"] > 0)[:, None]
        for own, cross, dense in zip(self.to_prefix, self.to_source, self.feed_forwards, strict=True):
            normed = own.norm(hidden)
            if state is None:
                query, key, value = (own.of[part](normed) for part in ("query", "key", "value"))
                mixed = attend(query, key, value, self.heads, mask_bias(places <= places[:, None]))
            else:
                mixed, after[own.name] = self._attend_to_cache(own, normed, state[own.name])
            hidden = own(hidden, mixed, training=training)
            normed = cross.norm(hidden)
            bias = (padding + floats(mark_bias(self.attention_marks, normed, prefix.marks)))[:, None]
            key, value = memory[f"{cross.name}.key"], memory[f"{cross.name}.value"]
            shares = attention_shares(cross.of["query"](normed), key, self.heads, bias)
            hidden = cross(hidden, weighted_values(shares, value, self.heads), training=training)
            hidden = feed_forward(dense, hidden, training)
        output = self.finish(hidden, expert, training)
        pointed = tf.matmul(self.pointer(output) * self.units**-0.5, memory["states"], transpose_b=True)
        pointed += mark_bias(self.pointer_marks, output, prefix.marks)
        of_last_layer = {"attention": tf.reduce_mean(shares, axis=1)} if state is None else {}
        return Decoded(self.score(output, pointed, prefix, memory, expert), after, of_last_layer)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"heads": self.heads}

    def _attend_to_cache(self, layer: Sublayer, hidden: tf.Tensor, cache: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the result, and the `[batch, hypotheses, tokens, 2 * units]` cache with this token's key and value."""
        newest = tf.concat([layer.of["key"](hidden), layer.of["value"](hidden)], axis=-1)
        cache = tf.concat([cache, newest[:, :, None]], axis=2)
        key, value = tf.split(tf.reshape(cache, [-1, tf.shape(cache)[2], 2 * self.units]), 2, axis=-1)
        mixed = attend(tf.reshape(layer.of["query"](hidden), [-1, 1, self.units]), key, value, self.heads, 0.0)
        return tf.reshape(mixed, [tf.shape(hidden)[0], -1, self.units]), cache

"""The Transformer's decoder."""

from functools import partial
from typing import Any

import tensorflow as tf

from keras_dcnlg.layers.attention import (
    attend,
    attend_with_weights,
    attention_sublayers,
    feed_forward,
    feed_forward_sublayers,
    mask_bias,
    self_attention,
    sinusoids,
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
        state = state and dict(state)
        places = tf.range(tf.shape(prefix.inputs)[1]) if state is None else tf.shape(state["to_prefix0"])[2:3]
        hidden = self.drop(prefix.inputs + self.cast(sinusoids(places, self.units)), training=training)
        padding = mask_bias(memory["key"] > 0)[:, None]
        for to_prefix, to_source, dense in zip(self.to_prefix, self.to_source, self.feed_forwards, strict=True):
            if state is None:
                attend_to_prefix = partial(attend, heads=self.heads, bias=mask_bias(places <= places[:, None]))
            else:
                attend_to_prefix = partial(self._attend_to_cache, state, to_prefix.name)
            hidden = self_attention(to_prefix, hidden, attend_to_prefix, training)
            normed = to_source.norm(hidden)
            bias = (padding + floats(mark_bias(self.attention_marks, normed, prefix.marks)))[:, None]
            key, value = memory[f"{to_source.name}.key"], memory[f"{to_source.name}.value"]
            mixed, weights = attend_with_weights(to_source.of["query"](normed), key, value, self.heads, bias)
            hidden = feed_forward(dense, to_source(hidden, mixed, training=training), training)
        output = self.finish(hidden, expert, training)
        pointed = tf.matmul(self.pointer(output) * self.units**-0.5, memory["states"], transpose_b=True)
        pointed += mark_bias(self.pointer_marks, output, prefix.marks)
        of_last_layer = {"attention": tf.reduce_mean(weights, axis=1)}
        return Decoded(self.score(output, pointed, prefix, memory, expert), state or {}, of_last_layer)

    def _attend_to_cache(
        self, state: Tensors, name: str, query: tf.Tensor, key: tf.Tensor, value: tf.Tensor
    ) -> tf.Tensor:
        """Append the key and the value to `state[name]`, `[batch, hypotheses, tokens, 2 * units]`, and attend to it."""
        cache = state[name] = tf.concat([state[name], tf.concat([key, value], axis=-1)[:, :, None]], axis=2)
        keys, values = tf.split(tf.reshape(cache, [-1, tf.shape(cache)[2], 2 * self.units]), 2, axis=-1)
        mixed = attend(tf.reshape(query, [-1, 1, self.units]), keys, values, self.heads, 0.0)
        return tf.reshape(mixed, [tf.shape(query)[0], -1, self.units])

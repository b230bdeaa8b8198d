"""The recurrent encoders."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import Dense, LayerNormalization, Shape, build_for, saveable
from keras_dcnlg.layers.encoders.base import Encoder
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.tensors.ops import ints, segment_ids, sizes_of, take, true_first


@saveable
class BiLSTMEncoder(Encoder):
    """Bidirectional LSTMs, each with a residual connection and layer normalisation.

    Args:
        units: The width of each direction.
        depth: The number of layers.
        dropout: The dropout rate on the LSTMs' inputs and outputs.

    Example:
        >>> BiLSTMEncoder(units=16)(keras.ops.ones((2, 5, 8))).shape
        TensorShape([2, 5, 8])
    """

    def __init__(self, units: int, depth: int = 1, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(depth, dropout, **kwargs)
        self.units = units
        self.forwards, self.backwards = _lstms(units, depth, "forwards"), _lstms(units, depth, "backwards")
        self.drop = keras.layers.Dropout(dropout)
        self.norms = [LayerNormalization(name=f"norm{index}") for index in range(depth)]

    def build(self, input_shape: Shape) -> None:
        size = input_shape[-1] or 0
        self.merges = [Dense(size, name=f"merge{index}") for index in range(self.depth)]
        build_for(size, *self.forwards, *self.backwards, *self.norms)
        build_for(2 * self.units, *self.merges)

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        for *lstms, merge, norm in zip(self.forwards, self.backwards, self.merges, self.norms, strict=True):
            both = _both_ways(lstms, self.drop(inputs, training=training), mask)
            inputs = norm(inputs + merge(self.drop(both, training=training)))
        return inputs


@saveable
class RnnEncoder(Encoder):
    """Plain bidirectional LSTMs, with half of the input's width in each direction.

    Args:
        depth: The number of layers.
        dropout: The dropout rate on their inputs.

    Example:
        >>> RnnEncoder()(keras.ops.ones((2, 5, 8))).shape
        TensorShape([2, 5, 8])
    """

    def __init__(self, depth: int = 1, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(depth, dropout, **kwargs)
        self.drop = keras.layers.Dropout(dropout)

    def build(self, input_shape: Shape) -> None:
        size = input_shape[-1] or 0
        if size % 2:
            raise ValueError(f"RnnEncoder needs inputs of an even width. Received: input_shape={input_shape}.")
        self.forwards, self.backwards = (_lstms(size // 2, self.depth, name) for name in ("forwards", "backwards"))
        build_for(size, *self.forwards, *self.backwards)

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        for lstms in zip(self.forwards, self.backwards, strict=True):
            inputs = _both_ways(list(lstms), self.drop(inputs, training=training), mask)
        return inputs

    def summarise(self, states: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """Return `[batch, size]`: the last state of each direction."""
        forwards, backwards = tf.split(states, 2, axis=-1)
        order, lengths = true_first(mask), tf.reduce_sum(ints(mask), axis=1)
        return tf.concat([take(forwards, take(order, lengths - 1)), take(backwards, order[:, 0])], axis=-1)


def _lstms(units: int, depth: int, name: str) -> list[FusedLSTM]:
    return [FusedLSTM(units, return_sequences=True, name=f"{name}{index}") for index in range(depth)]


def _both_ways(lstms: list[FusedLSTM], inputs: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Run one LSTM forwards and one backwards over the real positions, and concatenate their outputs."""
    # With the real positions first, the LSTMs need no mask and can run fused.
    forwards, lengths = true_first(mask), tf.reduce_sum(ints(mask), axis=1)
    rows, outputs = tf.reshape(inputs, [-1, inputs.shape[-1]]), []
    for lstm, order in zip(lstms, (forwards, tf.reverse_sequence(forwards, lengths, 1)), strict=True):
        places = tf.transpose(segment_ids(order, sizes_of(mask)[1]))
        states = tf.reshape(lstm.read_time_major(tf.gather(rows, places)), [-1, lstm.units])
        back = tf.reshape(tf.math.invert_permutation(tf.reshape(places, [-1])), tf.shape(mask))
        outputs.append(tf.gather(states, back))
    return tf.ensure_shape(tf.concat(outputs, axis=-1), [*inputs.shape[:2], 2 * lstms[0].units])

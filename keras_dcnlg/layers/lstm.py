"""Keras's LSTM on TensorFlow's fused kernel."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.base import saveable
from keras_dcnlg.tensors.ops import floats
from keras_dcnlg.tensors.types import Memory, Tensors


@saveable
class FusedLSTM(keras.layers.LSTM):
    """`keras.layers.LSTM`, with the same arguments, weights and results, run as one op for a whole sequence.

    On a CPU that is several times faster than Keras's loop at small widths, with nothing to compile. The op also
    runs on a GPU, and unlike cuDNN's it can be served from a CPU afterwards. Whatever it cannot do (a mask, dropout,
    other activations) falls back to the loop. Under a mixed dtype policy the op itself computes in float32.
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(units, **(kwargs | {"use_cudnn": False}))
        self.supports_jit, self.supports_masking = False, True

    def inner_loop(
        self, sequences: tf.Tensor, initial_state: list[tf.Tensor], mask: tf.Tensor | None, training: bool = False
    ) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
        fusable = (
            mask is None
            and self.use_bias
            and not (self.go_backwards or self.dropout or self.recurrent_dropout)
            and (self.activation, self.recurrent_activation) == (keras.activations.tanh, keras.activations.sigmoid)
            and self.variable_dtype == "float32"
        )
        if not fusable:
            return super().inner_loop(sequences, initial_state, mask, training)
        hidden, cells = self._run(tf.transpose(sequences, [1, 0, 2]), *initial_state)
        return hidden[-1], tf.transpose(hidden, [1, 0, 2]), [hidden[-1], tf.cast(cells[-1], self.compute_dtype)]

    def read_time_major(self, sequences: tf.Tensor) -> tf.Tensor:
        """Return the outputs for `[steps, batch, size]` inputs, from a zero state and always by the fused op."""
        zeros = tf.zeros([tf.shape(sequences)[1], self.units])
        return self._run(sequences, zeros, zeros)[0]

    def fused_weights(self) -> Tensors:
        """Return the weights as the ops take them, under keys that start with the layer's name."""
        kernel = tf.concat([self.cell.kernel, self.cell.recurrent_kernel], axis=0)
        return {f"{self.name}.w": _swap_middle_gates(kernel), f"{self.name}.b": _swap_middle_gates(self.cell.bias)}

    def advance(self, inputs: tf.Tensor, state: Tensors, memory: Memory) -> Tensors:
        """Take one step, without a gradient, for `[batch, hypotheses, size]` inputs and a state as `named` gives it.

        A loop should have `fused_weights` in its `memory`, or they are put together at every step.
        """
        hidden, cell = (tf.reshape(floats(state[f"{self.name}.{part}"]), [-1, self.units]) for part in "hc")
        weights = memory if f"{self.name}.w" in memory else self.fused_weights()
        result = tf.raw_ops.LSTMBlockCell(
            x=tf.reshape(floats(inputs), [-1, inputs.shape[-1]]),
            h_prev=hidden,
            cs_prev=cell,
            **self._op_arguments(weights),
        )
        shape = tf.shape(state[f"{self.name}.h"])
        return self.named(*(tf.cast(tf.reshape(part, shape), self.compute_dtype) for part in (result.h, result.cs)))

    def named(self, hidden: tf.Tensor, cell: tf.Tensor) -> Tensors:
        """Return a state under keys that start with the layer's name, so that several LSTMs can share one dict."""
        return {f"{self.name}.h": hidden, f"{self.name}.c": cell}

    def _run(self, sequences: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the outputs and the float32 cell states for `[steps, batch, size]` inputs."""
        # BlockLSTMV2 has Keras's order of gates, but TensorFlow gives it this op's gradient, which is then wrong.
        result = tf.raw_ops.BlockLSTM(
            seq_len_max=tf.shape(sequences, tf.int64)[0],
            x=floats(sequences),
            h_prev=floats(hidden),
            cs_prev=floats(cell),
            **self._op_arguments(self.fused_weights()),
        )
        return tf.cast(result.h, self.compute_dtype), result.cs

    def _op_arguments(self, weights: Mapping[str, Any]) -> dict[str, Any]:
        no_peepholes = dict.fromkeys(("wci", "wcf", "wco"), tf.zeros([self.units]))
        kernel_and_bias = {part: floats(weights[f"{self.name}.{part}"]) for part in "wb"}
        return kernel_and_bias | no_peepholes | {"forget_bias": 0.0, "cell_clip": -1.0}


def _swap_middle_gates(weights: tf.Tensor) -> tf.Tensor:
    """Turn Keras's order of gates into the fused ops'."""
    input_gate, forget_gate, cell, output_gate = tf.split(weights, 4, axis=-1)
    return tf.concat([input_gate, cell, forget_gate, output_gate], axis=-1)

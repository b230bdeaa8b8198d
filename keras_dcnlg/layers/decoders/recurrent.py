"""The LSTM decoders: Seq2Seq's, and the input-feeding decoder of the record models."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.attention import BahdanauAttention
from keras_dcnlg.layers.base import Dense, LayerNormalization, build_for, saveable, softmax
from keras_dcnlg.layers.decoders.base import Decoded, PointerDecoder, Prefix, mark_bias
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.tensors.ops import floats, merged
from keras_dcnlg.tensors.types import Expert, Memory, Tensors


class StackedLSTMDecoder(PointerDecoder):
    """The base of the decoders that have a stack of `FusedLSTM`s, which they keep as `lstms`."""

    lstms: list[FusedLSTM]

    def make_lstms(self) -> list[FusedLSTM]:
        options = {"return_sequences": True, "return_state": True}
        return [FusedLSTM(self.units, name=f"lstm{index}", **options) for index in range(self.depth)]

    def first_state(self, memory: Memory) -> list[tf.Tensor]:
        """Return the hidden state and the cell state that each LSTM starts from."""
        return [tf.zeros([tf.shape(memory["key"])[0], self.units], self.compute_dtype)] * 2

    def prepare_steps(self, memory: Memory, words: tf.Tensor | None, expert: Expert | None = None) -> Memory:
        return merged(super().prepare_steps(memory, words, expert), *(lstm.fused_weights() for lstm in self.lstms))

    def initial_state(self, memory: Memory) -> Tensors:
        first = self.first_state(memory)
        return merged(super().initial_state(memory), *(lstm.named(*first) for lstm in self.lstms))

    def recur(
        self, lstm: FusedLSTM, inputs: tf.Tensor, memory: Memory, state: Tensors | None, training: bool
    ) -> tf.Tensor:
        """Return the LSTM's outputs for whole prefixes, or for one step. A step updates `state` in place."""
        inputs = self.drop(inputs, training=training)
        if state is None:
            return lstm(inputs, initial_state=self.first_state(memory), mask=None)[0]
        state.update(lstm.advance(inputs, state, memory))
        return state[f"{lstm.name}.h"]


@saveable
class CopyDecoder(StackedLSTMDecoder):
    """LSTMs, Bahdanau attention, and a last LSTM if `depth` is above 1. Its arguments are `PointerDecoder`'s."""

    DEPTH = 2

    def __init__(self, vocabulary_size: int, units: int, **kwargs: Any) -> None:
        super().__init__(vocabulary_size, units, **kwargs)
        self.lstms = self.make_lstms()
        self.attention = BahdanauAttention(units // 2, name="attention")
        self.of_context = Dense(units, name="of_context")
        self.query_norm = LayerNormalization(name="query_norm")
        self.query_adapter = Adapter(self.adapter_rank, name="query_adapter")
        self.pointer = Dense(units, name="pointer")
        self.attention_marks, self.pointer_marks = self.marker("attention_marks"), self.marker("pointer_marks")

    def build(self, tokens_shape: Any = None, source_shape: Any = None) -> None:
        super().build(tokens_shape, source_shape)
        self.attention.build((None, None, self.units), (None, None, self.units))
        build_for(self.units, self.of_context, self.pointer, self.query_norm, self.query_adapter)
        build_for(self.units, self.attention_marks, self.pointer_marks)
        for index, lstm in enumerate(self.lstms):
            reads_context = 0 < index == self.depth - 1
            build_for(2 * self.units if reads_context else self.units, lstm)

    def remember(self, source: Memory) -> Memory:
        return super().remember(source) | {"keys": self.attention.project(source["states"])}

    def advance(
        self, prefix: Prefix, memory: Memory, state: Tensors | None, expert: Expert | None, training: bool
    ) -> Decoded:
        states, state = memory["states"], state and dict(state)
        hidden = 0.5 * prefix.inputs + self.recur(self.lstms[0], prefix.inputs, memory, state, training)
        for lstm in self.lstms[1:-1]:
            hidden += self.recur(lstm, hidden, memory, state, training)
        query = self.query_adapter(self.query_norm(hidden), expert=expert)
        bias = mark_bias(self.attention_marks, query, prefix.marks)
        context, energies = self.attention(query, states, value_mask=memory["key"] > 0, keys=memory["keys"], bias=bias)
        hidden = 0.5 * query + self.of_context(context)
        if self.depth > 1:
            hidden += 2 * self.recur(self.lstms[-1], tf.concat([query, context], axis=-1), memory, state, training)
        output = self.finish(hidden, expert, training)
        pointed = tf.matmul(self.pointer(output) * self.units**-0.5, states, transpose_b=True)
        pointed += energies + mark_bias(self.pointer_marks, output, prefix.marks)
        logits = self.score(output, pointed, prefix, memory, expert)
        return Decoded(logits, state or {}, {"attention": softmax(energies)})


@saveable
class InputFeedingDecoder(PointerDecoder):
    """An LSTM that is fed its last attention vector, with a learnt gate between writing a word and copying.

    At each step `h = LSTM([x; a])`, `c = attention(h)` and `a = tanh(W [h; c])`. With `g = sigmoid(w · [a; x])`, a word
    has `1 - g` times its probability in the vocabulary, and the attention shares `g` among the positions and forms.

    Its arguments are `PointerDecoder`'s. The source also needs a `summary` `[batch, units]`, which is the first `a`.
    """

    def __init__(self, vocabulary_size: int, units: int, **kwargs: Any) -> None:
        super().__init__(vocabulary_size, units, **kwargs)
        self.cells = [keras.layers.LSTMCell(units, name=f"lstm{index}") for index in range(self.depth)]
        self.attention = BahdanauAttention(units // 2, name="attention")
        self.blend = Dense(units, activation="tanh", name="blend")
        self.gate = Dense(1, name="copy_gate")
        self.attention_marks = self.marker("attention_marks")

    def build(self, tokens_shape: Any = None, source_shape: Any = None) -> None:
        super().build(tokens_shape, source_shape)
        self.attention.build((None, None, self.units), (None, None, self.units))
        build_for(2 * self.units, self.blend, self.gate)
        build_for(self.units, self.attention_marks)
        for index, cell in enumerate(self.cells):
            cell.build((None, self.units if index else 2 * self.units))

    def remember(self, source: Memory) -> Memory:
        return super().remember(source) | {"keys": self.attention.project(source["states"])}

    def initial_state(self, memory: Memory) -> Tensors:
        return super().initial_state(memory) | self._start(memory)

    def advance(
        self, prefix: Prefix, memory: Memory, state: Tensors | None, expert: Expert | None, training: bool
    ) -> Decoded:
        inputs, mask = self.drop(prefix.inputs, training=training), memory["key"] > 0
        if state is None:
            after = self._all_steps(inputs, prefix.marks, memory, mask)
        else:
            after = self._one_step(inputs, prefix.marks, state, memory, mask)
        fed, energies = tf.ensure_shape(after["fed"], [None, None, self.units]), after.pop("energies")
        logits = self.score(self.finish(fed, expert, training), energies, prefix, memory, expert)
        # The gate is folded into the logits: this shift gives the positions and forms the share `g` of one softmax.
        gate = floats(self.gate(tf.concat([fed, inputs], axis=-1)))
        shift = gate - tf.reduce_logsumexp(tf.concat([logits["positions"], logits["forms"]], -1), -1, keepdims=True)
        shift += tf.reduce_logsumexp(logits["words"], axis=-1, keepdims=True)
        logits |= {"positions": logits["positions"] + shift, "forms": logits["forms"] + shift}
        return Decoded(logits, after, {"attention": softmax(energies)})

    def _start(self, memory: Memory) -> Tensors:
        zeros = tf.zeros_like(memory["summary"])
        return {"fed": memory["summary"]} | {f"{cell.name}.{part}": zeros for cell in self.cells for part in "hc"}

    def _all_steps(self, inputs: tf.Tensor, marks: tf.Tensor, memory: Memory, mask: tf.Tensor) -> Tensors:
        """Return the attention vector (`fed`) and the `energies` at every step of whole prefixes."""
        start = self._start(memory) | {"energies": tf.zeros_like(mask, self.compute_dtype)}
        steps = tf.scan(
            lambda state, step: self._one_step(step[0], step[1], state, memory, mask),
            (tf.transpose(inputs, [1, 0, 2])[:, :, None], tf.transpose(marks, [1, 0, 2, 3])[:, :, None]),
            {name: tensor[:, None] for name, tensor in start.items()},
            parallel_iterations=1,
        )
        return {name: tf.transpose(steps[name][:, :, 0], [1, 0, 2]) for name in ("fed", "energies")}

    def _one_step(
        self, inputs: tf.Tensor, marks: tf.Tensor, state: Tensors, memory: Memory, mask: tf.Tensor
    ) -> Tensors:
        """Take one step for `[batch, hypotheses, ...]` tensors, and return the new state."""
        shape, after = [tf.shape(inputs)[0], -1, self.units], dict[str, tf.Tensor]()
        hidden = tf.reshape(tf.concat([inputs, state["fed"]], axis=-1), [-1, 2 * self.units])
        for cell in self.cells:
            names = [f"{cell.name}.{part}" for part in "hc"]
            hidden, parts = cell(hidden, [tf.reshape(state[name], [-1, self.units]) for name in names])
            after |= {name: tf.reshape(part, shape) for name, part in zip(names, parts, strict=True)}
        query = tf.reshape(hidden, shape)
        bias = mark_bias(self.attention_marks, query, marks)
        context, energies = self.attention(query, memory["states"], value_mask=mask, keys=memory["keys"], bias=bias)
        after |= {"fed": self.blend(tf.concat([query, context], axis=-1)), "energies": energies}
        return {name: tf.ensure_shape(part, [*inputs.shape[:2], part.shape[-1]]) for name, part in after.items()}

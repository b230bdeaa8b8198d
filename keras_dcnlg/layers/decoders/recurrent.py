"""The LSTM decoders: the default, which reads a whole prefix at once, and the record encoders' own."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.attention import BahdanauAttention
from keras_dcnlg.layers.base import Dense, LayerNormalization, build_for, saveable
from keras_dcnlg.layers.decoders.base import Decoded, PointerDecoder, Prefix, mark_bias
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.tensors.ops import floats, merged
from keras_dcnlg.tensors.types import Expert, Memory, Tensors


@saveable
class CopyDecoder(PointerDecoder):
    """LSTMs, Bahdanau attention, and a last LSTM if `depth` is above 1. Its arguments are `PointerDecoder`'s."""

    DEPTH = 2

    def __init__(self, vocabulary_size: int, units: int, **kwargs: Any) -> None:
        super().__init__(vocabulary_size, units, **kwargs)
        self.lstms = stateful_lstms(units, self.depth)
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
            build_for(self.units * (2 if 0 < index == self.depth - 1 else 1), lstm)

    def remember(self, source: Memory) -> Memory:
        return super().remember(source) | {"keys": self.attention.project(source["states"])}

    def prepare_steps(self, memory: Memory, words: tf.Tensor | None, expert: Expert | None = None) -> Memory:
        return merged(super().prepare_steps(memory, words, expert), of_each(self.lstms, FusedLSTM.fused_weights))

    def initial_state(self, memory: Memory) -> Tensors:
        zeros = tf.zeros([tf.shape(memory["key"])[0], self.units], self.compute_dtype)
        return super().initial_state(memory) | of_each(self.lstms, lambda lstm: lstm.named(zeros, zeros))

    def advance(
        self, prefix: Prefix, memory: Memory, state: Tensors | None, expert: Expert | None, training: bool
    ) -> Decoded:
        states, after = memory["states"], Tensors()

        def recur(lstm: FusedLSTM, inputs: tf.Tensor) -> tf.Tensor:
            inputs = self.drop(inputs, training=training)
            if state is None:
                return lstm(inputs, mask=None)[0]
            after.update(lstm.advance(inputs, state, memory))
            return after[f"{lstm.name}.h"]

        hidden = 0.5 * prefix.inputs + recur(self.lstms[0], prefix.inputs)
        for lstm in self.lstms[1:-1]:
            hidden += recur(lstm, hidden)
        query = self.query_adapter(self.query_norm(hidden), expert=expert)
        bias = mark_bias(self.attention_marks, query, prefix.marks)
        context, energies = self.attention(query, states, value_mask=memory["key"] > 0, keys=memory["keys"], bias=bias)
        hidden = 0.5 * query + self.of_context(context)
        if self.depth > 1:
            hidden += 2 * recur(self.lstms[-1], tf.concat([query, context], axis=-1))
        output = self.finish(hidden, expert, training)
        pointed = tf.matmul(self.pointer(output) * self.units**-0.5, states, transpose_b=True)
        pointed += energies + mark_bias(self.pointer_marks, output, prefix.marks)
        logits = self.score(output, pointed, prefix, memory, expert)
        return Decoded(logits, after, {"attention": tf.nn.softmax(energies)} if state is None else {})


def stateful_lstms(units: int, depth: int) -> list[FusedLSTM]:
    return [FusedLSTM(units, return_sequences=True, return_state=True, name=f"lstm{index}") for index in range(depth)]


def of_each(lstms: list[FusedLSTM], features: Callable[[FusedLSTM], Tensors]) -> Tensors:
    return {name: tensor for lstm in lstms for name, tensor in features(lstm).items()}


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
            start = self._start(memory) | {"energies": tf.zeros_like(mask, self.compute_dtype)}
            turns = tf.scan(
                lambda before, now: self._turn(now[0], now[1], before, memory, mask),
                (tf.transpose(inputs, [1, 0, 2])[:, :, None], tf.transpose(prefix.marks, [1, 0, 2, 3])[:, :, None]),
                {name: tensor[:, None] for name, tensor in start.items()},
                parallel_iterations=1,
            )
            after = {name: tf.transpose(turns[name][:, :, 0], [1, 0, 2]) for name in ("fed", "energies")}
        else:
            after = self._turn(inputs, prefix.marks, state, memory, mask)
        fed = tf.ensure_shape(after["fed"], [None, None, self.units])
        energies = after.pop("energies")
        logits = self.score(self.finish(fed, expert, training), energies, prefix, memory, expert)
        # One softmax over all three gives the gate's shares once the pointer's logits are moved by this much.
        pointing = tf.concat([logits["positions"], logits["forms"]], axis=-1)
        shift = floats(self.gate(tf.concat([fed, inputs], axis=-1))) - tf.reduce_logsumexp(
            pointing, axis=-1, keepdims=True
        )
        shift += tf.reduce_logsumexp(logits["words"], axis=-1, keepdims=True)
        logits |= {"positions": logits["positions"] + shift, "forms": logits["forms"] + shift}
        return (
            Decoded(logits, {}, {"attention": tf.nn.softmax(energies)}) if state is None else Decoded(logits, after, {})
        )

    def _start(self, memory: Memory) -> Tensors:
        zeros = tf.zeros_like(memory["summary"])
        return {"fed": memory["summary"]} | {f"{cell.name}.{part}": zeros for cell in self.cells for part in "hc"}

    def _turn(self, inputs: tf.Tensor, marks: tf.Tensor, state: Tensors, memory: Memory, mask: tf.Tensor) -> Tensors:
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
        return {name: tf.ensure_shape(one, [*inputs.shape[:2], one.shape[-1]]) for name, one in after.items()}

"""The default decoder, whose LSTMs read a whole prefix at once."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.attention import BahdanauAttention
from keras_dcnlg.layers.base import build_for, saveable
from keras_dcnlg.layers.decoders.base import Decoded, PointerDecoder, Prefix, mark_bias
from keras_dcnlg.layers.dense import Dense
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.layers.normalisation import LayerNormalization
from keras_dcnlg.tensors.ops import merged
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

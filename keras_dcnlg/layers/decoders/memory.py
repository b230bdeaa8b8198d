"""Mem2Seq's decoder."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_WORD
from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.base import Dense, LayerNormalization, build_for, saveable, softmax
from keras_dcnlg.layers.decoders.base import Decoded, PointerDecoder, Prefix, mark_bias
from keras_dcnlg.layers.decoders.recurrent import of_each, stateful_lstms
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.layers.memory import MemoryNetwork
from keras_dcnlg.tensors.ops import floats, merged, sum_at
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert, Logits, Memory, Tensors

TINY = 1e-30


@saveable
class MemoryDecoder(PointerDecoder):
    """An LSTM that queries a `MemoryNetwork` at every step, and points into it.

    The memory is the source's positions, the context's slots and a sentinel. A mean of the positions queries it first,
    and the last read-out starts the LSTM. The vocabulary's distribution comes from the LSTM's state and the first
    hop's read-out. The last hop's attention is the pointer: a position writes its value, a word of the context writes
    itself, and the sentinel stands for the vocabulary's distribution. The context's values cannot be pointed at.

    Args:
        sizes: The features of the memory, beside `word`, which also embeds the previous token.
        hops: The number of hops.
        **kwargs: The other arguments of `PointerDecoder`.

    Call arguments:
        tokens, source, expert: As for `PointerDecoder`. In place of `states`, the source has `slots`, which is
            `network.embed` of the positions and then the context, and `[batch, context]` ids `context_age` (0 on
            padding) and `context_word`.
    """

    def __init__(
        self, vocabulary_size: int, units: int, sizes: Mapping[str, int], hops: int = 3, **kwargs: Any
    ) -> None:
        super().__init__(vocabulary_size, units, **kwargs)
        self.sizes, self.hops = dict(sizes), hops
        self.network = MemoryNetwork({**sizes, "word": vocabulary_size}, units, hops, name="network")
        self.lstms = stateful_lstms(units, self.depth)
        self.query_norm = LayerNormalization(name="query_norm")
        self.query_adapter = Adapter(self.adapter_rank, name="query_adapter")
        self.join = Dense(units, name="join")
        self.hop_marks = [self.marker(f"marks{hop}") for hop in range(hops)]

    def build(self, tokens_shape: Any = None, source_shape: Any = None) -> None:
        super().build(tokens_shape, source_shape)
        self.network.build(None, None)
        self.sentinel = self.add_weight(name="sentinel", shape=((self.hops + 1) * self.units,), initializer="zeros")
        build_for(self.units, *self.lstms, self.query_norm, self.query_adapter, *self.hop_marks)
        build_for(2 * self.units, self.join)

    def embed_words(self, words: tf.Tensor) -> tf.Tensor:
        return self.network.embed({"word": words})[..., : self.units] / self.network.gain

    def remember(self, source: Memory) -> Memory:
        present = source["key"] > 0
        slots = tf.concat([source["slots"], tf.zeros_like(source["slots"][:, :1]) + self.cast(self.sentinel)], axis=1)
        mask = tf.concat([present, source["context_age"] > 0, tf.ones_like(present[:, :1])], axis=1)
        positions = slots[:, : tf.shape(present)[1], : self.units]
        shares = self.cast(floats(present) / tf.reduce_sum(floats(present), axis=1, keepdims=True))
        reads, _ = self.network.read(tf.matmul(shares[:, None], positions), slots, mask)
        own = {"slots": slots, "mask": mask, "states": positions / self.network.gain, "summary": reads[-1][:, 0]}
        return merged(super().remember(source), own)

    def prepare_steps(self, memory: Memory, words: tf.Tensor | None, expert: Expert | None = None) -> Memory:
        return merged(super().prepare_steps(memory, words, expert), of_each(self.lstms, FusedLSTM.fused_weights))

    def initial_state(self, memory: Memory) -> Tensors:
        return super().initial_state(memory) | of_each(self.lstms, lambda lstm: lstm.named(*_start(memory)))

    def advance(
        self, prefix: Prefix, memory: Memory, state: Tensors | None, expert: Expert | None, training: bool
    ) -> Decoded:
        hidden, after, gain = 0.5 * prefix.inputs, Tensors(), self.network.gain
        for lstm in self.lstms:
            inputs = self.drop(2 * hidden, training=training)
            if state is None:
                hidden += 2 * lstm(inputs, initial_state=_start(memory), mask=None)[0]
            else:
                after |= lstm.advance(inputs, state, memory)
                hidden += 2 * after[f"{lstm.name}.h"]
        query = self.query_adapter(self.query_norm(hidden), expert=expert)
        length = tf.shape(memory["key"])[1]
        beyond = [[0, 0], [0, 0], [0, tf.shape(memory["mask"])[1] - length]]
        biases = [tf.pad(mark_bias(marker, query, prefix.marks), beyond) for marker in self.hop_marks]
        reads, energies = self.network.read(query * gain, memory["slots"], memory["mask"], biases)
        output = self.finish(self.join(tf.concat([query, reads[0] / gain], axis=-1)), expert, training)
        pointed, echoed, sentinel = tf.split(floats(energies[-1]), tf.stack([length, -1, 1]), axis=-1, num=3)
        logits = self.score(output, pointed, prefix, memory, expert)

        echoed = tf.where(memory["context_word"][:, None] >= FIRST_WORD, echoed, IMPOSSIBLE)
        pointing = tf.concat([logits["positions"], logits["forms"], echoed, sentinel], axis=-1)
        total = tf.reduce_logsumexp(pointing, axis=-1, keepdims=True)
        words = softmax(logits["words"]) * tf.exp(sentinel - total)
        words += sum_at(tf.exp(echoed - total), memory["context_word"], self.vocabulary_size)
        logits = Logits(
            words=tf.math.log(words + TINY), positions=logits["positions"] - total, forms=logits["forms"] - total
        )
        hops = {f"hop {hop}": softmax(one) for hop, one in enumerate(energies, 1)} if state is None else {}
        return Decoded(logits, after, hops)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"sizes": dict(self.sizes), "hops": self.hops}


def _start(memory: Memory) -> list[tf.Tensor]:
    return [memory["summary"], tf.zeros_like(memory["summary"])]

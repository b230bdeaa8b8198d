"""Mem2Seq's decoder."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_WORD
from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.base import Dense, LayerNormalization, build_for, saveable, softmax
from keras_dcnlg.layers.decoders.base import Decoded, Prefix, mark_bias
from keras_dcnlg.layers.decoders.recurrent import StackedLSTMDecoder
from keras_dcnlg.layers.memory import MemoryNetwork
from keras_dcnlg.tensors.ops import floats, merged, sum_at
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert, Logits, Memory, Tensors

TINY = 1e-30  # Keeps a logarithm finite.


@saveable
class MemoryDecoder(StackedLSTMDecoder):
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
        self.lstms = self.make_lstms()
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
        added = {"slots": slots, "mask": mask, "states": positions / self.network.gain, "summary": reads[-1][:, 0]}
        return merged(super().remember(source), added)

    def first_state(self, memory: Memory) -> list[tf.Tensor]:
        return [memory["summary"], tf.zeros_like(memory["summary"])]

    def advance(
        self, prefix: Prefix, memory: Memory, state: Tensors | None, expert: Expert | None, training: bool
    ) -> Decoded:
        hidden, state, gain = 0.5 * prefix.inputs, state and dict(state), self.network.gain
        for lstm in self.lstms:
            hidden += 2 * self.recur(lstm, 2 * hidden, memory, state, training)
        query = self.query_adapter(self.query_norm(hidden), expert=expert)
        length = tf.shape(memory["key"])[1]
        other_slots = [[0, 0], [0, 0], [0, tf.shape(memory["mask"])[1] - length]]
        biases = [tf.pad(mark_bias(marker, query, prefix.marks), other_slots) for marker in self.hop_marks]
        reads, energies = self.network.read(query * gain, memory["slots"], memory["mask"], biases)
        output = self.finish(self.join(tf.concat([query, reads[0] / gain], axis=-1)), expert, training)
        pointed, of_context, sentinel = tf.split(floats(energies[-1]), tf.stack([length, -1, 1]), axis=-1, num=3)
        logits = self.score(output, pointed, prefix, memory, expert)

        # A word's probability is the sentinel's share of it, plus the attention on that word in the context.
        of_context = tf.where(memory["context_word"][:, None] >= FIRST_WORD, of_context, IMPOSSIBLE)
        pointing = tf.concat([logits["positions"], logits["forms"], of_context, sentinel], axis=-1)
        total = tf.reduce_logsumexp(pointing, axis=-1, keepdims=True)
        words = softmax(logits["words"]) * tf.exp(sentinel - total)
        words += sum_at(tf.exp(of_context - total), memory["context_word"], self.vocabulary_size)
        positions, forms = logits["positions"] - total, logits["forms"] - total
        hops = {f"hop {hop}": softmax(of_hop) for hop, of_hop in enumerate(energies, 1)}
        return Decoded(Logits(words=tf.math.log(words + TINY), positions=positions, forms=forms), state or {}, hops)

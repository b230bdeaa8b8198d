"""The LSTM decoder that can write a word or point at a position."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.attention import BahdanauAttention
from keras_dcnlg.layers.base import IMPOSSIBLE, Expert, build_for, saveable
from keras_dcnlg.layers.checklist import MARKS, Checklist
from keras_dcnlg.layers.embeddings import TiedEmbedding
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.layers.paraphraser import Paraphraser
from keras_dcnlg.text.ops import Features, floats
from keras_dcnlg.text.phrasebook import FIRST_PHRASE

Recur = Callable[[FusedLSTM, tf.Tensor], tf.Tensor]


@saveable
class CopyDecoder(keras.layers.Layer):
    """LSTM, attention, LSTM; then logits for the vocabulary's words and the source's positions, for one softmax.

    `call` reads whole prefixes at once. `step` extends several hypotheses of each row by one token.

    Args:
        vocabulary_size: The number of word ids.
        units: The width of the decoder and of the encoded positions.
        checklist: Whether the decoder sees what it has written and what is due.
        adapter_rank: The rank of the two `Adapter`s.
        dropout: The dropout rate.
        phrase_count: The number of phrase ids.

    Call arguments:
        tokens: The previous token at each step, as `[batch, steps]` ids: its `word`, its position's `key` or 0,
            and its `phrase` or 0.
        source: `states` `[batch, positions, units]`; `[batch, positions]` ids `key` (0 on padding), `due` and
            `copyable`; and `[batch, forms]` ids `form_key` and `form_phrase`, for the other ways to write a value.
        expert: Optionally, each row's own weights.

    Returns:
        Logits: `words` `[batch, steps, vocabulary_size]`, `positions` `[batch, steps, positions]` and `forms`.
    """

    def __init__(
        self,
        vocabulary_size: int,
        units: int,
        checklist: bool = True,
        adapter_rank: int = 16,
        dropout: float = 0.0,
        phrase_count: int = FIRST_PHRASE,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size, self.units, self.checklist = vocabulary_size, units, checklist
        self.adapter_rank, self.dropout, self.phrase_count = adapter_rank, dropout, phrase_count
        self.paraphraser = Paraphraser(phrase_count, units, name="paraphraser")
        self.words = TiedEmbedding(vocabulary_size, units, name="words")
        self.of_copied = keras.layers.Dense(units, use_bias=False, name="of_copied")
        self.lower = FusedLSTM(units, return_sequences=True, return_state=True, name="lower")
        self.upper = FusedLSTM(units, return_sequences=True, return_state=True, name="upper")
        self.attention = BahdanauAttention(units // 2, name="attention")
        self.of_context = keras.layers.Dense(units, name="of_context")
        self.query_norm = keras.layers.LayerNormalization(epsilon=1e-5, name="query_norm")
        self.output_norm = keras.layers.LayerNormalization(epsilon=1e-5, name="output_norm")
        self.query_adapter = Adapter(adapter_rank, name="query_adapter")
        self.output_adapter = Adapter(adapter_rank, name="output_adapter")
        self.pointer = keras.layers.Dense(units, name="pointer")
        self.drop = keras.layers.Dropout(dropout)
        if checklist:
            self.tracker = Checklist(units, name="checklist")
            self.attention_marks = keras.layers.Dense(MARKS, name="attention_marks")
            self.pointer_marks = keras.layers.Dense(MARKS, name="pointer_marks")

    def build(self, tokens_shape: Any = None, source_shape: Any = None) -> None:
        sequence = (None, None, self.units)
        self.words.build((None, None))
        self.attention.build(sequence, sequence)
        build_for(self.units, self.of_copied, self.lower, self.of_context, self.pointer)
        build_for(self.units, self.query_norm, self.output_norm, self.query_adapter, self.output_adapter)
        build_for(2 * self.units, self.upper)
        build_for(self.units, self.paraphraser)
        if self.checklist:
            self.tracker.build((None, None, None), (None, None), sequence)
            build_for(self.units, self.attention_marks, self.pointer_marks)

    def call(
        self, tokens: Features, source: Features, expert: Expert | None = None, training: bool = False
    ) -> Features:
        memory = self.remember(source)
        copied = _copied(tokens, memory)
        written = tf.cumsum(copied, axis=1)
        return self._logits(tokens, copied, written, memory, lambda lstm, x: lstm(x, mask=None)[0], expert, training)

    def remember(self, source: Features) -> Features:
        """The source with its attention keys, which stay the same at every step."""
        return source | {"keys": self.attention.project(source["states"])} | self.paraphraser.remember(source)

    def initial_state(self, memory: Features) -> Features:
        """The state before the first token, as `[batch, ...]` tensors."""
        zeros = tf.zeros([tf.shape(memory["key"])[0], 2, self.units])
        return {"lower": zeros, "upper": zeros, "written": tf.zeros_like(memory["key"], tf.float32)}

    def step(
        self, tokens: Features, memory: Features, state: Features, expert: Expert | None = None
    ) -> tuple[Features, Features]:
        """Logits and the new state. Here axis 1 of `tokens`, `state` and the results runs over hypotheses."""
        copied = _copied(tokens, memory)
        new_state = {"written": state["written"] + copied}

        def recur(lstm: FusedLSTM, inputs: tf.Tensor) -> tf.Tensor:
            before = tf.unstack(tf.reshape(state[lstm.name], [-1, 2, self.units]), axis=1)
            _, *after = lstm(tf.reshape(inputs, [-1, 1, inputs.shape[-1]]), initial_state=before)
            shape = tf.shape(inputs)
            new_state[lstm.name] = tf.reshape(tf.stack(after, axis=1), [shape[0], shape[1], 2, self.units])
            return new_state[lstm.name][:, :, 0]

        return self._logits(tokens, copied, new_state["written"], memory, recur, expert, False), new_state

    def compute_mask(self, tokens: Features, previous_mask: Any) -> Features:
        return dict.fromkeys(("words", "positions", "forms"), keras.ops.not_equal(tokens["word"], 0))

    def get_config(self) -> dict[str, Any]:
        names = ("vocabulary_size", "units", "checklist", "adapter_rank", "dropout", "phrase_count")
        return super().get_config() | {name: getattr(self, name) for name in names}

    def _logits(
        self,
        tokens: Features,
        copied: tf.Tensor,
        written: tf.Tensor,
        memory: Features,
        recur: Recur,
        expert: Expert | None,
        training: bool,
    ) -> Features:
        states = memory["states"]
        share = copied / tf.maximum(tf.reduce_sum(copied, axis=-1, keepdims=True), 1.0)
        inputs = self.words(tokens["word"]) + self.of_copied(tf.matmul(share, states))
        inputs += self.paraphraser.embed(tokens["phrase"])
        marks = None
        if self.checklist:
            hint, marks = self.tracker(written, memory["due"], states)
            inputs += hint

        def weigh(layer_name: str, decoder_state: tf.Tensor) -> tf.Tensor:
            if marks is None:
                return tf.zeros_like(written)
            return tf.reduce_sum(marks * getattr(self, layer_name)(decoder_state)[:, :, None], axis=-1)

        lower = recur(self.lower, self.drop(inputs, training=training))
        query = self.query_adapter(self.query_norm(0.5 * inputs + lower), expert=expert)
        context, energies = self.attention(
            query, states, value_mask=memory["key"] > 0, keys=memory["keys"], bias=weigh("attention_marks", query)
        )
        upper = recur(self.upper, self.drop(tf.concat([query, context], axis=-1), training=training))
        output = self.output_norm(2 * upper + 0.5 * query + self.of_context(context))
        output = self.drop(self.output_adapter(output, expert=expert), training=training)

        pointed = tf.matmul(self.pointer(output) * self.units**-0.5, states, transpose_b=True)
        pointed += energies + weigh("pointer_marks", output)
        positions = tf.where(memory["copyable"][:, None] > 0, pointed, IMPOSSIBLE)
        forms = self.paraphraser(output, positions=positions, written=written, memory=memory)
        return {"words": self.words.logits(output, expert), "positions": positions, "forms": forms}


def _copied(tokens: Features, memory: Features) -> tf.Tensor:
    """`[batch, steps, positions]`: 1 at each position that writes the token."""
    key = tokens["key"][..., None]
    return floats((key > 0) & (key == memory["key"][:, None]))

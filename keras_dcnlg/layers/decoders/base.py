"""What all decoders share: reading the prefix, and scoring words, positions and forms."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from keras_dcnlg.facts.source import FIRST_PHRASE
from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.base import Dense, Layer, LayerNormalization, build_for
from keras_dcnlg.layers.checklist import MARKS, Checklist
from keras_dcnlg.layers.embeddings import TiedEmbedding
from keras_dcnlg.layers.paraphraser import Paraphraser
from keras_dcnlg.tensors.ops import floats, merged
from keras_dcnlg.tensors.types import IMPOSSIBLE, Expert, Logits, Memory, Tensors, Tokens


class Prefix(NamedTuple):
    """What has been written. Axis 1 runs over steps in teacher forcing, and over hypotheses in search."""

    inputs: tf.Tensor  # [batch, any, units]
    written: tf.Tensor  # [batch, any, positions]: how often each position's text has been written
    marks: tf.Tensor  # [batch, any, positions, MARKS]; the last axis is empty without a checklist


class Decoded(NamedTuple):
    """What a decoder's `advance` gives."""

    logits: Logits
    state: Tensors  # The state after a step. It is ignored for whole prefixes.
    attention: Tensors  # Attention weights by name, as `attention_over` returns them. They are ignored for a step.


class PointerDecoder(Layer):
    """The base of the decoders. `call` reads whole prefixes; `step` extends several hypotheses of each row by a token.

    Args:
        vocabulary_size: The number of word ids.
        units: The width of the decoder and of the encoded positions.
        depth: The number of layers; by default, the subclass's `DEPTH`.
        checklist: Whether the decoder sees what it has written and what is due.
        planned: Whether the positions stand in the order in which they are due.
        adapter_rank: The rank of the `Adapter`s.
        dropout: The dropout rate.
        phrase_count: The number of phrase ids.

    Call arguments:
        tokens: The previous token at each step, as `[batch, steps]` ids: its `word`, its position's `key` or 0,
            and its `phrase` or 0.
        source: `states` `[batch, positions, units]`; `[batch, positions]` ids `key` (0 on padding), `due` and
            `copyable`; and `[batch, forms]` ids `form_key` and `form_phrase`, for the other ways to write a value.
        expert: Optionally, each row's own weights.

    Returns:
        Float32 logits for one softmax: `words` `[batch, steps, vocabulary_size]`, `positions` and `forms`.
    """

    DEPTH = 1

    def __init__(
        self,
        vocabulary_size: int,
        units: int,
        depth: int | None = None,
        checklist: bool = True,
        planned: bool = True,
        adapter_rank: int = 16,
        dropout: float = 0.0,
        phrase_count: int = FIRST_PHRASE,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size, self.units, self.depth = vocabulary_size, units, depth or self.DEPTH
        self.checklist, self.planned = checklist, planned
        self.adapter_rank, self.dropout, self.phrase_count = adapter_rank, dropout, phrase_count
        self.paraphraser = Paraphraser(phrase_count, units, name="paraphraser")
        self.words = TiedEmbedding(vocabulary_size, units, name="words")
        self.of_copied = Dense(units, use_bias=False, name="of_copied")
        self.output_norm = LayerNormalization(name="output_norm")
        self.output_adapter = Adapter(adapter_rank, name="output_adapter")
        self.drop = keras.layers.Dropout(dropout)
        if checklist:
            self.tracker = Checklist(units, planned, name="checklist")

    def build(self, tokens_shape: Any = None, source_shape: Any = None) -> None:
        self.words.build((None, None))
        build_for(self.units, self.of_copied, self.output_norm, self.output_adapter, self.paraphraser)
        if self.checklist:
            self.tracker.build((None, None, None), (None, None), (None, None, self.units))

    def call(self, tokens: Tokens, source: Memory, expert: Expert | None = None, training: bool = False) -> Logits:
        self.check_ranks(tokens=(tokens["word"], 2), source=(source["key"], 2))
        return self._teacher_force(tokens, source, expert, training).logits

    def attention_over(self, tokens: Tokens, source: Memory) -> Tensors:
        """Return `[batch, steps, positions]` attention weights by name. A memory's other slots follow the positions."""
        return self._teacher_force(tokens, source, None, False).attention

    def step(
        self, tokens: Tokens, memory: Memory, state: Tensors, expert: Expert | None = None
    ) -> tuple[Logits, Tensors]:
        """Return logits and the new state. Here axis 1 of `tokens`, `state` and the results runs over hypotheses."""
        prefix = self._read(tokens, memory, state["written"])
        decoded = self.advance(prefix, memory, state, expert, False)
        return decoded.logits, decoded.state | {"written": prefix.written}

    def advance(
        self, prefix: Prefix, memory: Memory, state: Tensors | None, expert: Expert | None, training: bool
    ) -> Decoded:
        """Decode whole prefixes, or with a `state` one step."""
        raise NotImplementedError

    def remember(self, source: Memory) -> Memory:
        """Return the source, with what stays the same at every step."""
        return source | self.paraphraser.remember(source)

    def prepare_steps(self, memory: Memory, words: tf.Tensor | None, expert: Expert | None = None) -> Memory:
        """Return the memory, with the weights that steps need. With `[batch, any]` `words`, steps score only those."""
        return memory if words is None else merged(memory, self.words.shortlisted(words, expert))

    def initial_state(self, memory: Memory) -> Tensors:
        """Return the state before the first token, as `[batch, ...]` tensors."""
        return {"written": tf.zeros_like(memory["key"], self.compute_dtype)}

    def embed_words(self, words: tf.Tensor) -> tf.Tensor:
        return self.words(words)

    def marker(self, name: str) -> keras.layers.Layer | None:
        """Return a layer that scores the checklist's marks for `mark_bias`, or `None` without a checklist."""
        return Dense(MARKS, name=name) if self.checklist else None

    def finish(self, hidden: tf.Tensor, expert: Expert | None, training: bool) -> tf.Tensor:
        """Return the vector that the logits are read from."""
        return self.drop(self.output_adapter(self.output_norm(hidden), expert=expert), training=training)

    def score(
        self, output: tf.Tensor, pointed: tf.Tensor, prefix: Prefix, memory: Memory, expert: Expert | None
    ) -> Logits:
        """Return the logits, from the result of `finish` and the pointer's energies."""
        positions = tf.where(memory["copyable"][:, None] > 0, floats(pointed), IMPOSSIBLE)
        forms = self.paraphraser(output, positions=positions, written=prefix.written, memory=memory)
        return {"words": self.words.logits(output, expert, memory), "positions": positions, "forms": forms}

    def compute_mask(self, tokens: Tokens, previous_mask: Any) -> Tensors:
        return dict.fromkeys(("words", "positions", "forms"), keras.ops.not_equal(tokens["word"], 0))

    def _teacher_force(self, tokens: Tokens, source: Memory, expert: Expert | None, training: bool) -> Decoded:
        memory = source if "form_owners" in source else self.remember(source)
        return self.advance(self._read(tokens, memory, None), memory, None, expert, training)

    def _read(self, tokens: Tokens, memory: Memory, written_before: tf.Tensor | None) -> Prefix:
        """Embed the tokens and update the checklist. `written_before` is a step's count, and `None` for prefixes."""
        key = tokens["key"][..., None]
        copied = self.cast((key > 0) & (key == memory["key"][:, None]))  # 1 at each position that writes the token.
        written = tf.cumsum(copied, axis=1) if written_before is None else written_before + copied
        share = copied / tf.maximum(tf.reduce_sum(copied, axis=-1, keepdims=True), 1.0)
        inputs = self.embed_words(tokens["word"]) + self.of_copied(tf.matmul(share, memory["states"]))
        inputs += self.paraphraser.embed(tokens["phrase"])
        if not self.checklist:
            return Prefix(inputs, written, written[..., None][..., :0])
        hint, marks = self.tracker(written, memory["due"], memory["states"])
        return Prefix(inputs + hint, written, marks)


def mark_bias(marker: keras.layers.Layer | None, query: tf.Tensor, marks: tf.Tensor) -> tf.Tensor:
    """Return `[batch, any, positions]`: a bias for attention, from the query and each position's checklist marks."""
    if marker is None:
        return tf.zeros(tf.shape(marks)[:3], query.dtype)
    return tf.reduce_sum(marks * marker(query)[:, :, None], axis=-1)

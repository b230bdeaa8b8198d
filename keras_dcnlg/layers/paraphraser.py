"""Choosing among the ways to write a value."""

from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.facts.source import LAST_WORD
from keras_dcnlg.layers.base import Dense, Layer, Shape, build_for, saveable
from keras_dcnlg.layers.embeddings import SummedEmbedding
from keras_dcnlg.tensors.ops import floats
from keras_dcnlg.tensors.types import IMPOSSIBLE, Memory


@saveable
class Paraphraser(Layer):
    """Scores each other form of a value: the logit of pointing at the value, plus how well the form suits the state.

    Args:
        phrase_count: The number of phrase ids.
        units: The width of the decoder's state.

    Call arguments:
        states: `[batch, steps, units]`, the decoder's.
        positions: `[batch, steps, positions]`, the pointer's logits.
        written: `[batch, steps, positions]`, how often each position's value has been written.
        memory: The source's `key`, `copyable`, `form_key` and `form_phrase`. A decoder that steps adds `remember`.

    Returns:
        Float32 logits `[batch, steps, forms]`. A name's last word, such as "Bean" for "Alan Bean", is impossible
        until the name has been written in full.
    """

    def __init__(self, phrase_count: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})  # Logits stay float32.
        self.phrase_count, self.units = phrase_count, units
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3)
        self.phrases = SummedEmbedding({"phrase": phrase_count}, units, name="phrases")
        self.query = Dense(units, name="query")

    def build(self, states_shape: Shape) -> None:
        self.phrases.build(None)
        build_for(self.units, self.query)

    def embed(self, phrases: tf.Tensor) -> tf.Tensor:
        """Embed `[batch, length]` phrase ids as `[batch, length, units]`; 0 gives zeros."""
        return self.phrases({"phrase": phrases})

    def remember(self, source: Memory) -> Memory:
        """Return the forms' vectors, their positions, and how often a value must be written before each may be."""
        owns = (source["key"][..., None] == source["form_key"][:, None]) & (source["form_key"][:, None] > 0)
        is_copyable = tf.matmul(floats(source["copyable"])[:, None], floats(owns)) > 0
        needed = tf.where(is_copyable, floats(source["form_phrase"] == LAST_WORD)[:, None], float("inf"))
        return {"form_vectors": self.embed(source["form_phrase"]), "form_owners": floats(owns), "form_after": needed}

    def call(self, states: tf.Tensor, positions: tf.Tensor, written: tf.Tensor, memory: Memory) -> tf.Tensor:
        memory = memory if "form_owners" in memory else memory | self.remember(memory)
        self.check_ranks(positions=(positions, 3), written=(written, 3))
        positions, written, owners = floats(positions), floats(written), floats(memory["form_owners"])
        top = tf.stop_gradient(tf.reduce_max(positions, axis=-1, keepdims=True))
        pointed = tf.matmul(tf.exp(positions - top), owners)
        fit = tf.matmul(self.query(states) * self.units**-0.5, memory["form_vectors"], transpose_b=True)
        is_open = tf.matmul(written, owners) >= floats(memory["form_after"])
        return tf.where(is_open, tf.math.log(pointed + 1e-20) + top + floats(fit), IMPOSSIBLE)

"""The memory network's generator."""

from typing import Any

import tensorflow as tf

from keras_dcnlg.layers import MemoryDecoder
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.layers.store import Layout
from keras_dcnlg.lexicon.vocabulary import FIRST_WORD
from keras_dcnlg.models.encoder_decoder import POINTING, PointerGenerator
from keras_dcnlg.models.mem2seq.neighbours import keep_pairs, nearest_pairs
from keras_dcnlg.preparation import Preprocessor
from keras_dcnlg.tensors.ops import compact, ints, merged, picked
from keras_dcnlg.tensors.types import Expert, Memory, Source, Tensors
from keras_dcnlg.text.context import SLOT_IDS, words_before
from keras_dcnlg.text.source import MAX_STEP, of_triples

CONTEXT = ("context_age", *SLOT_IDS)


@saveable
class Mem2Seq(PointerGenerator):
    """A memory network that holds the input and a context, and an LSTM decoder that queries it and points into it.

    The context is `context_size` other inputs with their texts. By the preprocessor's `context` setting they are the
    `"nearest"` training pairs, which the model then keeps, or the `"previous"` inputs. A caller may pass others.

    Args:
        preprocessor: An adapted `Preprocessor`.
        stored: The layout of the pairs that a saved model keeps. Leave it out.
        **settings: The `model` settings, such as `hops=3`.

    Example:
        >>> model = Mem2Seq(prep, hops=3)
        >>> model.compile(optimizer=keras.optimizers.Adam(6e-3))
        >>> model.fit(prep.dataset(train), validation_data=prep.dataset(dev), epochs=10)
    """

    architecture = "mem2seq"
    reads_context = True

    def __init__(self, preprocessor: Preprocessor, stored: Layout | None = None, **settings: Any) -> None:
        super().__init__(preprocessor, **settings)
        data = preprocessor.config
        sizes = self.feature_sizes() | {"step": MAX_STEP + 1, "age": data.context_size + 1}
        sizes["previous_word"] = FIRST_WORD + len(preprocessor.vocabulary.shared_words)
        self.decoder = MemoryDecoder(sizes=sizes, hops=self.settings.hops, **self.decoder_arguments())
        if data.context == "nearest" and data.context_size:
            self.store = self.make_store(stored, lambda: keep_pairs(preprocessor, self.settings.max_exemplars))
        self.build(None)

    def build(self, input_shape: Any = None) -> None:
        if not self.built:
            super().build(input_shape)
            self.decoder.build(None, None)

    def encode(self, source: Source, expert: Expert | None = None, training: bool = False) -> Memory:
        network, triples, context = self.decoder.network, of_triples(source), self.context_of(source)
        # A slot has no neighbours to learn from, so each position names its triple's relation and step itself.
        positions = source | {"relation": triples["field"], "step": triples["step"]}
        positions = {name: ids for name, ids in positions.items() if name in network.sizes}
        earlier = {
            "age": context["context_age"],
            "relation": context["context_relation"],
            "identity": tf.stack([context["context_subject"], context["context_object"]], axis=-1),
            "word": context["context_word"],
            "previous_word": words_before(context["context_word"]),
        }
        slots = tf.concat([network.embed(positions), network.embed(earlier)], axis=1)
        memory = merged(Memory(slots=self.decoder.drop(slots, training=training)), picked(source, POINTING))
        return self.decoder.remember(merged(memory, picked(context, ("context_age", "context_word"))))

    def context_of(self, source: Source) -> Tensors:
        """Return the context that came with each row, or else its nearest pairs."""
        given: Tensors = {name: source.get(name, tf.zeros_like(source["key"][:, :1])) for name in CONTEXT}
        if self.store is None:
            return given
        data, has_none = self.preprocessor.config, ints(given["context_age"][:, :1] == 0)
        nearest = nearest_pairs(self.store, source, data.context_size, data.plans_order)
        both = {name: tf.concat([given[name], nearest[name] * has_none], axis=1) for name in CONTEXT}
        return compact(both, both["context_age"] > 0)

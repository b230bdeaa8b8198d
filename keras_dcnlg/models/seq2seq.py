"""The default generator."""

from typing import Any

import keras

from keras_dcnlg.alignment.vocabulary import FIRST_ENTRY, FIRST_WORD
from keras_dcnlg.layers import Adapter, BiLSTMEncoder, CopyDecoder, SummedEmbedding
from keras_dcnlg.layers.base import Expert, build_for, saveable, weight_key
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.text import Preprocessor
from keras_dcnlg.text.ops import Features
from keras_dcnlg.text.source import MAX_SLOT, MAX_UNSUPPORTED, OBJECT, OPENS
from keras_dcnlg.text.values import SHAPE_COUNT


@saveable
class Seq2Seq(Generator):
    """A BiLSTM encoder, Bahdanau attention, and an LSTM decoder with copying and a checklist.

    Args:
        preprocessor: An adapted `Preprocessor`.
        **settings: The `model` settings, such as `units=64`.

    Example:
        >>> model = Seq2Seq(prep)
        >>> model.compile(optimizer=keras.optimizers.Adam(6e-3))
        >>> model.fit(prep.dataset(train), validation_data=prep.dataset(dev), epochs=10)
    """

    def __init__(self, preprocessor: Preprocessor, **settings: Any) -> None:
        super().__init__(preprocessor, **settings)
        vocabulary, config = preprocessor.vocabulary, self.settings
        sizes = {
            "role": OBJECT + 1,
            "status": OPENS + 1,
            "repeated": 3,
            "unsupported": MAX_UNSUPPORTED + 1,
            "slot": MAX_SLOT + 1,
            "shape": SHAPE_COUNT,
            "relation": self.relation_count,
            "identity": FIRST_ENTRY + len(vocabulary.values),
            "last_word": FIRST_ENTRY + len(vocabulary.value_words),
            "word_before": FIRST_ENTRY + len(vocabulary.value_words),
        }
        self.embedding = SummedEmbedding(sizes, config.units, name="embedding")
        self.encoder = BiLSTMEncoder(config.units, config.dropout, name="encoder")
        self.source_adapter = Adapter(config.adapter_rank, name="source_adapter")
        self.decoder = CopyDecoder(
            FIRST_WORD + len(vocabulary.words),
            config.units,
            config.checklist,
            config.adapter_rank,
            config.dropout,
            preprocessor.featuriser.phrasebook.size,
            name="decoder",
        )
        self.build(None)

    def build(self, input_shape: Any = None) -> None:
        if self.built:
            return
        super().build(input_shape)
        self.embedding.build(None)
        build_for(self.settings.units, self.encoder, self.source_adapter)
        self.decoder.build(None, None)

    def encode(self, source: Features, expert: Expert | None = None, training: bool = False) -> Features:
        vectors = self.embedding(source) + self.decoder.words(source["word"])
        states = self.source_adapter(self.encoder(vectors, mask=source["key"] > 0, training=training), expert=expert)
        needed = ("key", "due", "copyable", "form_key", "form_phrase")
        return self.decoder.remember({"states": states} | {name: source[name] for name in needed})

    def decode(self, tokens: Features, memory: Features, training: bool = False) -> Features:
        return self.decoder(tokens, memory, training=training)

    def initial_state(self, memory: Features) -> Features:
        return self.decoder.initial_state(memory)

    def step(
        self, tokens: Features, memory: Features, state: Features, expert: Expert | None = None
    ) -> tuple[Features, Features]:
        return self.decoder.step(tokens, memory, state, expert)

    @property
    def expert_weights(self) -> dict[str, keras.Variable]:
        adapters = (self.source_adapter, self.decoder.query_adapter, self.decoder.output_adapter)
        owned = [(adapter, weight) for adapter in adapters for weight in adapter.weights]
        owned.append((self.decoder.words, self.decoder.words.bias))
        return {weight_key(layer, weight): weight for layer, weight in owned}

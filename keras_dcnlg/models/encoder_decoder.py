"""The bases of the built-in neural generators."""

import inspect
from typing import Any, Self

import keras
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_ENTRY, FIRST_WORD
from keras_dcnlg.errors import InputError
from keras_dcnlg.facts.source import MAX_SLOT, MAX_UNSUPPORTED, OBJECT, OPENS, of_triples
from keras_dcnlg.facts.values import SHAPE_COUNT
from keras_dcnlg.layers import Adapter, PointerDecoder, SummedEmbedding
from keras_dcnlg.layers.base import Layer, argument_names, build_for, weight_key
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.models.loading import UnknownLayerError
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.tensors.ops import merged, picked
from keras_dcnlg.tensors.types import Expert, Logits, Memory, Source, Tensors, Tokens

POINTING = ("key", "due", "copyable", "form_key", "form_phrase")  # What a decoder needs of the source's ids.


class PointerGenerator(Generator):
    """A generator whose `decoder` is a `PointerDecoder`. An expert owns its adapters and the words' biases."""

    decoder: PointerDecoder

    def decoder_arguments(self) -> dict[str, Any]:
        """Return the arguments of `PointerDecoder`."""
        config, prep = self.settings, self.preprocessor
        return {
            "vocabulary_size": FIRST_WORD + len(prep.vocabulary.words),
            "depth": config.decoder_layers,
            "planned": prep.config.plans_order,
            "phrase_count": prep.featuriser.phrasebook.size,
            "name": "decoder",
        } | config.model_dump(include={"units", "checklist", "adapter_rank", "dropout"})

    def feature_sizes(self) -> dict[str, int]:
        """Return the number of ids of each feature of a position."""
        vocabulary = self.preprocessor.vocabulary
        return {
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

    def decode(self, tokens: Tokens, memory: Memory, training: bool = False) -> Logits:
        return self.decoder(tokens, memory, training=training)

    def attention_over(self, tokens: Tokens, memory: Memory) -> Tensors:
        return self.decoder.attention_over(tokens, memory)

    def initial_state(self, memory: Memory) -> Tensors:
        return self.decoder.initial_state(memory)

    def prepare_steps(self, memory: Memory, words: tf.Tensor | None, expert: Expert | None = None) -> Memory:
        return self.decoder.prepare_steps(memory, words, expert)

    def step(
        self, tokens: Tokens, memory: Memory, state: Tensors, expert: Expert | None = None
    ) -> tuple[Logits, Tensors]:
        return self.decoder.step(tokens, memory, state, expert)

    @property
    def expert_weights(self) -> dict[str, keras.Variable]:
        layers = [*self.layers, *vars(self.decoder).values()]
        owned = [(layer, weight) for layer in layers if isinstance(layer, Adapter) for weight in layer.weights]
        owned.append((self.decoder.words, self.decoder.words.bias))
        return {weight_key(layer, weight): weight for layer, weight in owned}


class EncoderDecoder(PointerGenerator):
    """Embeds the source's positions, encodes them and decodes.

    A subclass names its `encoder_class` and `decoder_class`, which get the settings that their constructors name. It
    can instead override `make_encoder` or `make_decoder`.

    Args:
        preprocessor: An adapted `Preprocessor`.
        encoder: Your own layer, in place of the architecture's. It maps `[batch, positions, units]` to the same shape,
            and is called with `mask`, `training` and `links` (each position's entity and field) if it takes them.
        **settings: The `model` settings, such as `units=64`.
    """

    encoder_class: type[Layer]
    decoder_class: type[PointerDecoder]
    encoder_depth: int | None = None  # The default of `encoder_layers`, if it is not the layer's own.
    takes_shortlist = True

    def __init__(self, preprocessor: Preprocessor, encoder: keras.layers.Layer | None = None, **settings: Any) -> None:
        if not isinstance(encoder, keras.layers.Layer | None):
            raise InputError(f"{type(self).__name__}: encoder should be a Keras layer. Received: {encoder!r}.")
        super().__init__(preprocessor, **settings)
        self.has_own_encoder = encoder is not None
        self.embedding = SummedEmbedding(self.feature_sizes(), self.settings.units, name="embedding")
        self.encoder = self.make_encoder() if encoder is None else encoder
        self.source_adapter = Adapter(self.settings.adapter_rank, name="source_adapter")
        self.decoder = self.make_decoder()
        self.build(None)

    def make_encoder(self) -> keras.layers.Layer:
        depth = self.settings.encoder_layers or self.encoder_depth
        arguments = self._settings_for(self.encoder_class) | ({"depth": depth} if depth else {})
        return self.encoder_class(name="encoder", **arguments)

    def make_decoder(self) -> PointerDecoder:
        return self.decoder_class(**self._settings_for(self.decoder_class) | self.decoder_arguments())

    def build(self, input_shape: Any = None) -> None:
        if self.built:
            return
        super().build(input_shape)
        self.embedding.build(None)
        self.decoder.build(None, None)
        build_for(self.settings.units, self.source_adapter)
        if self.has_own_encoder:
            self._try_encoder()
        else:
            build_for(self.settings.units, self.encoder)

    def encode(self, source: Source, expert: Expert | None = None, training: bool = False) -> Memory:
        states = self.source_adapter(self.states_of({**source, **of_triples(source)}, training), expert=expert)
        return self.decoder.remember(merged(Memory(states=states), picked(source, POINTING)))

    def states_of(self, positions: Tensors, training: bool) -> tf.Tensor:
        vectors = self.embedding(positions) + self.decoder.words(positions["word"])
        links = tf.stack([positions["entity"], positions["field"]], axis=-1)
        return self.cast(self._run_encoder(vectors, mask=positions["key"] > 0, links=links, training=training))

    def arguments(self) -> dict[str, Any]:
        if not self.has_own_encoder:
            return super().arguments()
        return super().arguments() | {"encoder": type(self.encoder).from_config(self.encoder.get_config())}

    @classmethod
    def from_arguments(cls, preprocessor: Preprocessor, saved: dict[str, Any]) -> Self:
        if "encoder" in saved:
            try:
                saved = saved | {"encoder": keras.saving.deserialize_keras_object(saved["encoder"])}
            except TypeError as error:
                raise UnknownLayerError(
                    f"the model has an encoder of its own, {saved['encoder']['class_name']}, which Keras cannot find. "
                    "Import that class first, with @keras.saving.register_keras_serializable() on it."
                ) from error
        return super().from_arguments(preprocessor, saved)

    def _settings_for(self, kind: type[Layer]) -> dict[str, Any]:
        return self.settings.model_dump(include=set(argument_names(kind)))

    def _run_encoder(self, vectors: tf.Tensor, **offered: Any) -> tf.Tensor:
        """Call the encoder with those of the `offered` arguments that its `call` names."""
        taken = inspect.signature(self.encoder.call).parameters
        return self.encoder(vectors, **{name: value for name, value in offered.items() if name in taken})

    def _try_encoder(self) -> None:
        """Build a user's encoder by calling it, which reaches all its sub-layers, and check the shape of its output."""
        shape, mask = (2, 3, self.settings.units), tf.ones((2, 3), tf.bool)
        states = self._run_encoder(tf.zeros(shape), mask=mask, links=tf.zeros((2, 3, 2), "int32"))
        if (found := getattr(states, "shape", None)) != shape:
            raise InputError(
                f"{type(self.encoder).__name__}: an encoder must keep its input's shape, but {shape} became {found}. "
                f"Return one tensor of width units={shape[-1]}."
            )

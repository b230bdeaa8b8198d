"""The base of all generators."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, Self, cast

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_ENTRY
from keras_dcnlg.compat import all_layers
from keras_dcnlg.config import ModelConfig
from keras_dcnlg.config.model import BUILT_IN, MODEL_SETTINGS
from keras_dcnlg.data.example import Example
from keras_dcnlg.errors import InputError
from keras_dcnlg.facts.source import as_given
from keras_dcnlg.facts.values import SHAPE_COUNT
from keras_dcnlg.layers import Planner
from keras_dcnlg.models.fitting import TextModel
from keras_dcnlg.models.input_dropout import input_dropout
from keras_dcnlg.models.loss import TextLosses, token_losses
from keras_dcnlg.models.store import Layout, Store
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.preprocessing.pairs import Pairs
from keras_dcnlg.preprocessing.targets import PairIds
from keras_dcnlg.runs.migration import current_arguments
from keras_dcnlg.search.writing import Shortlist, WriteOptions, write_with_pointers
from keras_dcnlg.tensors.ops import floats, merged
from keras_dcnlg.tensors.types import (
    Batch,
    Expert,
    Facts,
    Logits,
    Memory,
    Plan,
    Planned,
    Source,
    Tensors,
    Tokens,
    Written,
)

KERAS_ARGUMENTS = ("name", "trainable", "dtype")
ARCHITECTURES: dict[str, type["Generator"]] = {}


class Generator(TextModel):
    """A model that takes planned facts and writes pieces of text. The hierarchy and the export use only this class.

    A subclass creates its layers in `__init__` and builds them in `build`. It then takes one of two ways:

    - A pointer model, which writes the preprocessor's words and points at values, implements `encode`, `decode`,
      `initial_state`, `step` and `expert_weights`. The loss and the search here do the rest.
    - A model with a vocabulary of its own implements `pair_ids`, `text_logits`, `text_losses`, `write` and
      `expert_weights`, and sets `mixes_experts = False`.

    `compile` needs no loss. `fit` reports `loss`, which includes label smoothing and the planner's loss, and `nll`,
    the text's negative log-likelihood for each token.

    Args:
        preprocessor: An adapted `Preprocessor`. It is saved with the model.
        **settings: The `model` settings, such as `units=64`, and Keras's own arguments, such as `name`.

    Attributes:
        architecture: The name for `model.architecture`. A subclass that sets it is registered under it.
        settings_class: `ModelConfig`, or a subclass with more settings.
        mixes_experts: Whether `write` takes each row's own `expert` weights. If not, it is called for one expert's
            rows at a time, with those weights in place of the model's.
        reads_context: Whether the model uses earlier inputs and their texts.
        takes_shortlist: Whether `prepare_steps` can narrow the words that `step` scores.
        words_new_relations: Whether it can put a new relation into words, even if the training texts do not show how.
        pair_ids: `None`, or a method from the `Facts`, the `Plan` and the references' `Pieces` of some training pairs
            to int32 `[pairs, length]` ids by name, padded with 0. Batches have them under `"own"`.
    """

    architecture = "seq2seq"
    settings_class: type[ModelConfig] = ModelConfig
    mixes_experts = True
    reads_context = False
    takes_shortlist = False
    words_new_relations = False
    pair_ids: PairIds | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        name = vars(cls).get("architecture")
        if name and not (name in BUILT_IN and name in ARCHITECTURES):
            ARCHITECTURES[name], MODEL_SETTINGS[name] = cls, cls.settings_class

    def __init__(self, preprocessor: Preprocessor, **settings: Any) -> None:
        super().__init__(**{name: settings.pop(name) for name in KERAS_ARGUMENTS if name in settings})
        self.preprocessor = preprocessor
        self.settings = ModelConfig.checked({"architecture": self.architecture} | settings, type(self).__name__)
        if self.settings.architecture != self.architecture:
            raise InputError(
                f"{type(self).__name__}: cannot have architecture='{self.settings.architecture}'. "
                "Use that architecture's class, or `models.create`."
            )
        vocabulary = preprocessor.vocabulary
        self.relation_count = FIRST_ENTRY + len(vocabulary.relations)
        categories = FIRST_ENTRY + len(vocabulary.values) if vocabulary.planner_reads_categories else 0
        planner = partial(Planner, self.relation_count, SHAPE_COUNT, category_count=categories, name="planner")
        self.planner = planner() if preprocessor.config.plan else None
        self.store: Store | None = None
        self.seeds = keras.random.SeedGenerator()

    def build(self, input_shape: Any = None) -> None:
        if self.planner and not self.built:  # A constructor builds its model, and loading builds it again.
            self.planner.build(None)

    def make_store(self, stored: Layout | None, learn: Callable[[], dict[str, np.ndarray]]) -> Store:
        """Return a store of training data: an empty one for saved weights, or a newly learnt one."""
        if stored is not None:
            return Store(stored, name="store")
        if not self.preprocessor.examples:
            raise InputError(
                f"{type(self).__name__}: needs the training examples, which a saved Preprocessor does not keep. "
                "Use `Preprocessor().adapt(train)`, or set `preprocessor.examples = train`."
            )
        return Store.of(learn(), name="store")

    # Writing

    def plan(self, triples: Facts, chances: tf.Tensor | None = None, break_bias: float = 0.0) -> Plan:
        return self.planner.plan(triples, chances, break_bias) if self.planner else as_given(triples)

    def write(self, planned: Planned, options: WriteOptions, expert: Expert | None = None) -> Written:
        """Return `options.texts` texts for each row of planned facts. It runs in the graph, and so in the export."""
        return write_with_pointers(self, self._shortlist, planned, options, expert)

    @property
    def lookup_tables(self) -> list[tf.lookup.StaticHashTable]:
        """The tables that `write` uses beside the preprocessor's: by default, all that are attributes."""
        tables = [value for value in vars(self).values() if isinstance(value, tf.lookup.StaticHashTable)]
        return [self._shortlist.table, *tables]

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self.preprocessor.vocabulary)

    # What a pointer model implements

    def encode(self, source: Source, expert: Expert | None = None, training: bool = False) -> Memory:
        """Read `[batch, positions]` ids into a memory of `[batch, ...]` tensors."""
        raise NotImplementedError

    def decode(self, tokens: Tokens, memory: Memory, training: bool = False) -> Logits:
        """Return the logits after each of the `[batch, steps]` tokens, by teacher forcing."""
        raise NotImplementedError

    def initial_state(self, memory: Memory) -> Tensors:
        """Return the decoder's state before the first token, as `[batch, ...]` tensors."""
        raise NotImplementedError

    def prepare_steps(self, memory: Memory, words: tf.Tensor | None, expert: Expert | None = None) -> Memory:
        """Return the memory, with whatever else is the same at every step. What is added needs no batch axis.

        With `[batch, any]` ids as `words`, `step` scores only those words.
        """
        return memory

    def step(
        self, tokens: Tokens, memory: Memory, state: Tensors, expert: Expert | None = None
    ) -> tuple[Logits, Tensors]:
        """Return logits and the next state. The tokens and the state are `[batch, hypotheses, ...]`."""
        raise NotImplementedError

    # Training

    def pairs(self, examples: Sequence[Example], copies: float = 0.0) -> Pairs:
        """Return the examples as this model's training pairs, with up to so many shortened `copies` of each."""
        return self.preprocessor.pairs(examples, copies, self.pair_ids)

    def call(self, inputs: Batch, training: bool = False) -> Tensors:
        """Return the `text_logits`, the logits of the `plan`, and the `target` words, of which training hides some."""
        self.check_batch(inputs)
        if training:
            # A table's run never meets a new relation.
            relation_rate = 0.0 if self.preprocessor.table else self.settings.relation_dropout
            inputs = input_dropout(inputs, self.settings.name_dropout, relation_rate, self.seeds)
        outputs = self.text_logits(inputs, training)
        plan = {"plan": self.planner(inputs["triples"])} if self.planner else {}
        return outputs | plan | {"target": inputs["target"]["word"]}

    def text_logits(self, inputs: Batch, training: bool = False) -> Tensors:
        """Return the logits of a batch's references by name, under teacher forcing."""
        return dict(self.decode(*self.forced(inputs, training), training=training))

    def text_losses(self, inputs: Batch, outputs: Tensors) -> TextLosses:
        """Return the losses of each token of the references, from the outputs of `call`."""
        target = merged(inputs["target"], {"word": outputs["target"]})
        nll, uniform = token_losses(cast(Logits, outputs), target, merged(inputs["source"], inputs["forms"]))
        smoothing = self.settings.label_smoothing
        return TextLosses((1 - smoothing) * nll + smoothing * uniform, nll, target["word"] > 0)

    def check_batch(self, inputs: Batch) -> None:
        """Raise `InputError` if the batch's ids are not this model's."""
        if self.pair_ids and "own" not in inputs:
            raise InputError(
                f"{type(self).__name__}: these batches lack the model's own ids. Pass the examples themselves."
            )
        if "preprocessor" in inputs and self.preprocessor.fingerprint not in inputs["preprocessor"]:
            raise InputError(
                f"{type(self).__name__}: these batches come from another Preprocessor, whose ids mean other words. "
                "Use `model.preprocessor.dataset(examples)`, or `dcnlg.update` to teach new words."
            )

    def forced(self, inputs: Batch, training: bool = False) -> tuple[Tokens, Memory]:
        """Return what `decode` takes for a batch of pairs: each target's previous tokens, and the memory."""
        target = inputs["target"]
        previous = Tokens(
            word=tf.pad(target["word"][:, :-1], [[0, 0], [1, 0]], constant_values=BOS_EOS),
            key=tf.pad(target["key"][:, :-1], [[0, 0], [1, 0]]),
            phrase=tf.pad(target["phrase"][:, :-1], [[0, 0], [1, 0]]),
        )
        source = merged(inputs["source"], inputs["forms"], inputs.get("context", {}))
        return previous, self.encode(source, training=training)

    def compute_loss(
        self, x: Batch, y: Any = None, y_pred: Any = None, sample_weight: tf.Tensor | None = None, training: bool = True
    ) -> tf.Tensor:
        loss, nll, mask = self.text_losses(x, y_pred)
        rows = tf.reduce_sum(loss, axis=1)
        if self.planner:
            rows += self.planner.plan_loss(x["triples"], y_pred["plan"])
        weights = tf.ones_like(rows) if sample_weight is None else floats(sample_weight)
        counted = floats(mask) * tf.sign(weights)[:, None]
        self.nll.update_state(tf.reshape(nll, [-1]), tf.reshape(counted, [-1]))
        # A fixed divisor gives each token the same weight, however the rows are batched or shared among devices.
        loss = tf.reduce_mean(rows * weights) / self.preprocessor.vocabulary.mean_length + sum(map(floats, self.losses))
        return loss / tf.distribute.get_strategy().num_replicas_in_sync

    # Experts, copying and saving

    @property
    def expert_weights(self) -> dict[str, keras.Variable]:
        """The weights that a subset expert owns. An `expert` argument has each row's values under the same keys."""
        raise NotImplementedError

    @property
    def text_weights(self) -> dict[str, keras.Variable]:
        """The weights that a full clone owns: all but the `shared_layers`'."""
        shared = {id(weight) for layer in self.shared_layers for weight in layer.weights}
        return {
            f"{index:03}.{weight.name}": weight for index, weight in enumerate(self.weights) if id(weight) not in shared
        }

    @property
    def shared_layers(self) -> list[keras.layers.Layer]:
        """The layers that no expert changes."""
        return [layer for layer in (self.planner, self.store) if layer is not None]

    @property
    def parameter_count(self) -> int:
        """The number of weights. Unlike `count_params`, it leaves out the training examples that a model keeps."""
        return self.count_params() - (self.store.count_params() if self.store else 0)

    def clone(self, dtype: str | None = None) -> Self:
        """Return a copy with the same preprocessor, made under the current distribution strategy.

        Args:
            dtype: The copy's dtype policy; by default, this model's.
        """
        twin = type(self)(self.preprocessor, **self.arguments() | ({"dtype": dtype} if dtype else {}))
        twin.set_weights(self.get_weights())
        _set_trainable_flags(twin, _trainable_flags(self))
        return twin

    def arguments(self) -> dict[str, Any]:
        """Return what the constructor took beside the preprocessor."""
        stored = {"stored": self.store.layout} if self.store else {}
        of_keras = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype_policy.name}
        return of_keras | self.settings.model_dump() | stored

    def saved_arguments(self) -> dict[str, Any]:
        """Return `arguments` as JSON, for `from_arguments`."""
        return {
            name: keras.saving.serialize_keras_object(value) if isinstance(value, keras.layers.Layer) else value
            for name, value in self.arguments().items()
        }

    @classmethod
    def from_arguments(cls, preprocessor: Preprocessor, saved: dict[str, Any]) -> Self:
        return cls(preprocessor, **current_arguments(saved))

    def get_config(self) -> dict[str, Any]:
        config = self.saved_arguments() | {"preprocessor": self.preprocessor.get_config()}
        flags = _trainable_flags(self)
        return config | ({"trainable_layers": flags} if len(set(flags)) > 1 else {})

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        saved = dict(config)
        preprocessor, flags = Preprocessor.from_config(saved.pop("preprocessor")), saved.pop("trainable_layers", None)
        model = cls.from_arguments(preprocessor, saved)
        if flags:
            _set_trainable_flags(model, flags)
        return model


def _trainable_flags(model: keras.Model) -> list[bool]:
    return [layer.trainable for layer in all_layers(model)]


def _set_trainable_flags(model: keras.Model, flags: list[bool]) -> None:
    for layer, flag in zip(all_layers(model), flags, strict=True):  # Parents come first, and set their children too.
        if layer.trainable != flag:
            layer.trainable = flag

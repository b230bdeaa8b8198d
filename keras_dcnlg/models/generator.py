"""What every generator has in common: a planner, the loss, and the methods that search relies on."""

from collections.abc import Callable
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_ENTRY
from keras_dcnlg.config import Architecture, ModelConfig
from keras_dcnlg.errors import InputError
from keras_dcnlg.layers import Planner
from keras_dcnlg.layers.base import Expert
from keras_dcnlg.layers.store import Layout, Store
from keras_dcnlg.models.fitting import TextModel
from keras_dcnlg.models.freezing import set_trainable_flags, trainable_flags
from keras_dcnlg.models.loss import token_losses
from keras_dcnlg.models.novelty import disguise
from keras_dcnlg.text import Preprocessor
from keras_dcnlg.text.ops import Features, floats
from keras_dcnlg.text.pair_store import ORIGIN, Batch
from keras_dcnlg.text.source import as_given
from keras_dcnlg.text.values import SHAPE_COUNT

KERAS_ARGUMENTS = ("name", "trainable", "dtype")


class Generator(TextModel):
    """The base of all generators. Search, the hierarchy and the export use only what is declared here.

    A subclass creates its layers in `__init__`, builds them in `build`, and implements `encode`, `decode`,
    `initial_state`, `step` and `expert_weights`.

    `compile` needs no loss. `fit` reports `loss`, which includes label smoothing and the planner's loss, and `nll`,
    the text's negative log-likelihood for each token.

    Args:
        preprocessor: An adapted `Preprocessor`. It is saved with the model.
        **settings: The `model` settings, such as `units=64`, and Keras's own arguments, such as `name`.
    """

    architecture: Architecture = "seq2seq"
    reads_context = False  # Whether `encode` uses earlier inputs and their texts.
    takes_shortlist = False  # Whether `prepare_steps` can narrow the words that `step` scores.

    def __init__(self, preprocessor: Preprocessor, **settings: Any) -> None:
        super().__init__(**{name: settings.pop(name) for name in KERAS_ARGUMENTS if name in settings})
        self.preprocessor = preprocessor
        self.settings = ModelConfig.checked({"architecture": self.architecture} | settings, type(self).__name__)
        if self.settings.architecture != self.architecture:
            raise InputError(
                f"{type(self).__name__}: cannot have architecture='{self.settings.architecture}'. "
                "Use that architecture's class, or `models.create`."
            )
        self.relation_count = FIRST_ENTRY + len(preprocessor.vocabulary.relations)
        self.planner = Planner(self.relation_count, SHAPE_COUNT, name="planner") if preprocessor.config.plan else None
        self.store: Store | None = None
        self.seeds = keras.random.SeedGenerator()

    def encode(self, source: Features, expert: Expert | None = None, training: bool = False) -> Features:
        """Read `[batch, positions]` ids into a memory of `[batch, ...]` tensors."""
        raise NotImplementedError

    def decode(self, tokens: Features, memory: Features, training: bool = False) -> Features:
        """Logits for `words`, `positions` and `forms` after each of the `[batch, steps]` tokens, by teacher forcing."""
        raise NotImplementedError

    def initial_state(self, memory: Features) -> Features:
        """The decoder's state before the first token, as `[batch, ...]` tensors."""
        raise NotImplementedError

    def prepare_steps(self, memory: Features, words: tf.Tensor | None, expert: Expert | None = None) -> Features:
        """The memory, with whatever else need not be worked out at every step. That may have no batch axis.

        With `[batch, any]` ids as `words`, the steps' logits of words are for those alone.
        """
        return memory

    def step(
        self, tokens: Features, memory: Features, state: Features, expert: Expert | None = None
    ) -> tuple[Features, Features]:
        """Logits and the next state for `[batch, hypotheses]` tokens, from a `[batch, hypotheses, ...]` state."""
        raise NotImplementedError

    @property
    def expert_weights(self) -> dict[str, keras.Variable]:
        """The weights that a subset expert owns, under the keys by which `expert` arguments replace them."""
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
        """Unlike `count_params`, it leaves out the training examples that a model keeps to look up."""
        return self.count_params() - (self.store.count_params() if self.store else 0)

    def make_store(self, stored: Layout | None, learn: Callable[[], dict[str, np.ndarray]]) -> Store:
        """For a model that looks its training data up: an empty store for saved weights, or a newly learnt one."""
        if stored is not None:
            return Store(stored, name="store")
        if not self.preprocessor.examples:
            raise InputError(
                f"{type(self).__name__}: needs the training examples, which a saved Preprocessor does not keep. "
                "Use `Preprocessor().adapt(train)`, or set `preprocessor.examples = train`."
            )
        return Store.of(learn(), name="store")

    def plan(self, triples: Features, chances: tf.Tensor | None = None, break_bias: float = 0.0) -> Features:
        return self.planner.plan(triples, chances, break_bias) if self.planner else as_given(triples)

    def build(self, input_shape: Any = None) -> None:
        if self.planner:
            self.planner.build(None)

    def call(self, inputs: Batch, training: bool = False) -> Features:
        """The logits, those of the `plan`, and the `target` words, of which training hides some."""
        self.check_batch(inputs)
        if training:
            inputs = disguise(inputs, self.settings.name_dropout, self.settings.relation_dropout, self.seeds)
        outputs = self.decode(*self.forced(inputs, training), training=training)
        plan = {"plan": self.planner(inputs["triples"])} if self.planner else {}
        return outputs | plan | {"target": inputs["target"]["word"]}

    def check_batch(self, inputs: Batch) -> None:
        """Raise `InputError` if the batch's ids are those of another vocabulary."""
        if self.preprocessor.fingerprint not in inputs.get(ORIGIN, (self.preprocessor.fingerprint,)):
            raise InputError(
                f"{type(self).__name__}: these batches come from another Preprocessor, whose ids mean other words. "
                "Use `model.preprocessor.dataset(examples)`, or `dcnlg.update` to teach new words."
            )

    def forced(self, inputs: Batch, training: bool = False) -> tuple[Features, Features]:
        """What `decode` takes for a batch of pairs: each target's previous tokens, and the memory."""
        target = inputs["target"]
        previous = {
            "word": tf.pad(target["word"][:, :-1], [[0, 0], [1, 0]], constant_values=EDGE),
            **{name: tf.pad(target[name][:, :-1], [[0, 0], [1, 0]]) for name in ("key", "phrase")},
        }
        return previous, self.encode(inputs["source"] | inputs["forms"] | inputs.get("context", {}), training=training)

    def compute_loss(
        self, x: Batch, y: Any = None, y_pred: Any = None, sample_weight: tf.Tensor | None = None, training: bool = True
    ) -> tf.Tensor:
        nll, uniform = token_losses(y_pred, x["target"] | {"word": y_pred["target"]}, x["source"] | x["forms"])
        smoothing = self.settings.label_smoothing
        rows = tf.reduce_sum((1 - smoothing) * nll + smoothing * uniform, axis=1)
        if self.planner:
            rows += self.planner.plan_loss(x["triples"], y_pred["plan"])
        weights = tf.ones_like(rows) if sample_weight is None else floats(sample_weight)
        counted = floats(y_pred["target"] > 0) * tf.sign(weights)[:, None]
        self.nll.update_state(tf.reshape(nll, [-1]), tf.reshape(counted, [-1]))
        # A fixed divisor gives each token the same weight, however the rows are batched or shared among devices.
        loss = tf.reduce_mean(rows * weights) / self.preprocessor.vocabulary.mean_length + sum(map(floats, self.losses))
        return loss / tf.distribute.get_strategy().num_replicas_in_sync

    def clone(self, dtype: str | None = None) -> Self:
        """Return a copy with the same preprocessor, made under the current distribution strategy.

        Args:
            dtype: The copy's dtype policy; by default, this model's.
        """
        twin = type(self)(self.preprocessor, **self.arguments() | ({"dtype": dtype} if dtype else {}))
        twin.set_weights(self.get_weights())
        set_trainable_flags(twin, trainable_flags(self))
        return twin

    def arguments(self) -> dict[str, Any]:
        """What the constructor took beside the preprocessor."""
        stored = {"stored": self.store.layout} if self.store else {}
        own = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype_policy.name}
        return own | self.settings.model_dump() | stored

    def saved_arguments(self) -> dict[str, Any]:
        """`arguments` as JSON, for `from_arguments`."""
        return {
            name: keras.saving.serialize_keras_object(value) if isinstance(value, keras.layers.Layer) else value
            for name, value in self.arguments().items()
        }

    @classmethod
    def from_arguments(cls, preprocessor: Preprocessor, saved: dict[str, Any]) -> Self:
        return cls(preprocessor, **{"dtype": "float32"} | saved)  # Format 1 saved no policy.

    def get_config(self) -> dict[str, Any]:
        config, flags = self.saved_arguments() | {"preprocessor": self.preprocessor.get_config()}, trainable_flags(self)
        return config | ({"trainable_layers": flags} if len(set(flags)) > 1 else {})

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        saved = dict(config)
        preprocessor, flags = Preprocessor.from_config(saved.pop("preprocessor")), saved.pop("trainable_layers", None)
        model = cls.from_arguments(preprocessor, saved)
        if flags:
            set_trainable_flags(model, flags)
        return model

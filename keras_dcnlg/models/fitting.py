"""Keras's `compile`, `fit` and `evaluate` for a model that has its own loss and trains on `Example`s."""

from collections.abc import Sequence
from typing import Any, NoReturn, TypeGuard

import keras
import tensorflow as tf

from keras_dcnlg.compat import BuildsWithoutData, as_minimised
from keras_dcnlg.data import Example
from keras_dcnlg.data.splitting import hold_out
from keras_dcnlg.errors import InputError
from keras_dcnlg.layers.base import Layer
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.preprocessing.pairs import Pairs
from keras_dcnlg.runs.migration import current_compile_config
from keras_dcnlg.tensors.ops import floats, gather_rows
from keras_dcnlg.tensors.tracing import TracedOnce
from keras_dcnlg.tensors.types import Batch

BATCH_SIZE = 64  # For `Example`s, if the caller gives none.


class TextModel(TracedOnce, BuildsWithoutData, Layer, keras.Model):
    """A `keras.Model` that has its own loss, and trains on `Example`s or on its preprocessor's batches.

    Attributes:
        nll: The metric of the text's negative log-likelihood for each token, which `compute_loss` updates.
        shards: The number of parts in which a training step works out its batch's gradient. They run side by side,
            which keeps the cores busy when the ops are too small to split. Each part is traced, so set it before `fit`.
    """

    preprocessor: Preprocessor
    shards = 1

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False  # XLA would compile again for each length of batch.
        self.nll = keras.metrics.Mean(name="nll", dtype="float32")

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        return [as_minimised(metric) if metric is self.nll else metric for metric in super().metrics]

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        loss_weights: Any = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        *arguments: Any,
        **options: Any,
    ) -> None:
        """Keras's `compile`, which here needs only an optimizer. A loss or metrics are refused."""
        refused = {"loss": loss, "loss_weights": loss_weights, "metrics": metrics, "weighted_metrics": weighted_metrics}
        for name, given in refused.items():
            if given:
                raise InputError(
                    f"{type(self).__name__}.compile: takes no `{name}`, as one softmax spans words and copied values. "
                    "Leave it out: `fit` reports `loss` and `nll`, and `callbacks.LogTexts` adds BLEU. For another "
                    "loss, override `compute_loss`."
                )
        super().compile(optimizer, None, None, None, None, *arguments, **options)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(current_compile_config(config)))
        if self.optimizer is not None and self.built:
            self.optimizer.build(self.trainable_variables)

    def fit(self, x: Any = None, *arguments: Any, **options: Any) -> keras.callbacks.History:
        """Keras's `fit`. `x` and `validation_data` are `Example`s, or batches from `preprocessor.dataset`.

        `batch_size`, `shuffle` and `validation_split` apply to `Example`s.
        """
        size, share = options.get("batch_size") or BATCH_SIZE, options.pop("validation_split", 0)
        if share and options.get("validation_data") is None:
            if not _are_examples(x):
                raise InputError(
                    f"{type(self).__name__}.fit: `validation_split` cannot split batches. Pass the examples "
                    "themselves, or `validation_data=prep.dataset(dev)`."
                )
            x, options["validation_data"] = hold_out(x, share, seed=0)
        if _are_examples(dev := options.get("validation_data")):
            options["validation_data"] = self._batches(dev, options.pop("validation_batch_size", None) or size)
        if _are_examples(x):
            x = self._batches(x, size, options.get("shuffle", True))
            options |= {"batch_size": None, "shuffle": False}
        return super().fit(self._checked(x, "fit"), *arguments, **options)

    def evaluate(self, x: Any = None, *arguments: Any, **options: Any) -> Any:
        """Keras's `evaluate`, which gives `loss` and `nll`. `x` is `Example`s or batches."""
        if _are_examples(x):
            x = self._batches(x, options.pop("batch_size", None) or BATCH_SIZE)
        return super().evaluate(self._checked(x, "evaluate"), *arguments, **options)

    def predict(self, x: Any, *arguments: Any, **options: Any) -> Any:
        """Keras's `predict`, which gives the logits of batches. For texts, use `Ensemble(model).generate`."""
        if _is_raw_data(x):
            raise InputError(
                f"{type(self).__name__}.predict: gives the logits of batches. For texts, call "
                "`dcnlg.Ensemble(model).generate(inputs)`."
            )
        return super().predict(x, *arguments, **options)

    def export(self, *arguments: Any, **options: Any) -> NoReturn:
        """Refuse, as Keras's export would hold neither the parser nor the search."""
        raise InputError(
            f"{type(self).__name__}.export: would give a model of ids and logits. For strings in and text out, call "
            "`dcnlg.Ensemble(model).export(folder)`."
        )

    def pairs(self, examples: Sequence[Example], copies: float = 0.0) -> Pairs:
        """Return the examples as this model's training pairs."""
        raise NotImplementedError

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self._reducible(self._step_in_shards(*data) if self.shards > 1 else super().train_step(data))

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self._reducible(super().test_step(data))

    def _step_in_shards(self, x: Batch, y: tf.Tensor, weights: tf.Tensor) -> dict[str, tf.Tensor]:
        size, variables = tf.size(weights), self.trainable_weights
        with tf.GradientTape() as tape:
            loss = 0.0
            for shard in range(self.shards):
                rows = shard + self.shards * tf.range((size + self.shards - 1) // self.shards)
                shard_x, shard_y, shard_weights = gather_rows((x, y, weights), rows % size)
                shard_weights *= floats(rows < size)  # Rows that only fill the last shards up have no weight.
                share = floats(tf.size(rows)) / floats(size)
                loss += share * self.compute_loss(shard_x, shard_y, self(shard_x, training=True), shard_weights, True)
            scaled = self.optimizer.scale_loss(loss)
        self.optimizer.apply(tape.gradient(scaled, variables), variables)
        next(metric for metric in self.metrics if metric.name == "loss").update_state(loss, sample_weight=size)
        return self.get_metrics_result()

    def _batches(self, examples: Sequence[Example], size: int, shuffle: bool = False) -> tf.data.Dataset:
        return self.pairs(examples).dataset(size, shuffle, replicas=self.distribute_strategy.num_replicas_in_sync)

    def _checked(self, x: Any, method: str) -> Any:
        if _is_raw_data(x):
            raise InputError(
                f"{type(self).__name__}.{method}: takes a list of `Example`s, or batches from `prep.dataset`. Read "
                "files, rows and DataFrames with `dcnlg.read` first."
            )
        return x

    def _reducible(self, logs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        """Give each log a first axis if there are several workers, since Keras then averages over it."""
        if not isinstance(self.distribute_strategy, tf.distribute.MultiWorkerMirroredStrategy):
            return logs
        return {name: tf.reshape(value, [1]) for name, value in logs.items()}


def _are_examples(x: Any) -> TypeGuard[Sequence[Example]]:
    return isinstance(x, Sequence) and len(x) > 0 and isinstance(x[0], Example)


def _is_raw_data(x: Any) -> bool:
    """Return whether `x` is a list, a path string or a DataFrame, and so is not batches."""
    return isinstance(x, Sequence) or hasattr(x, "columns")

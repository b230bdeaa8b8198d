"""Every use of Keras's and TensorFlow's private names. `tests/test_compat.py` has a test for each."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf
from keras.src.trainers.compile_utils import MetricsList
from tensorflow.python.eager import context


def all_layers(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
    """Return the layer and all those inside it, parents first."""
    return list(layer._flatten_layers())


def as_minimised(metric: keras.metrics.Metric) -> keras.metrics.Metric:
    """Wrap a metric so that callbacks such as `EarlyStopping` know, with no `mode`, that lower is better."""
    metric._direction = "down"
    return _MetricsList([metric], name=metric.name)


class _MetricsList(MetricsList):
    def result(self) -> dict[str, Any]:
        return {metric.name: metric.result() for metric in self.metrics}


class BuildsWithoutData(keras.Model):
    """A model whose `fit`, under a distribution strategy, reads no batch just to build it.

    Keras would free that batch's iterator, which can crash the process while threads still read ahead. Across
    workers it also fails to average the batch.
    """

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        if self._distribute_strategy is None or not self.built:
            super()._maybe_symbolic_build(iterator, data_batch)
        elif self.optimizer is not None and not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.trainable_variables)


@contextmanager
def keeping_input_devices(strategy: tf.distribute.Strategy) -> Iterator[None]:
    """Undo what a `PER_REPLICA` dataset does to a strategy: every later `fit` would give all replicas the same rows."""
    devices = {name: value for name, value in vars(strategy.extended).items() if name == "_input_workers_devices"}
    try:
        yield
    finally:
        vars(strategy.extended).update(devices)


def tensorflow_has_run() -> bool:
    """Return whether any op has run, after which the process can no longer join a cluster."""
    return bool(context.context()._initialized)


def set_cluster_timeouts(leader: str, join_seconds: int, silent_seconds: int) -> None:
    """Bound how long workers wait to meet, which by default is an hour, and how long one may be silent."""
    context.context().configure_coordination_service(
        "standalone",
        leader,
        cluster_register_timeout_in_ms=1000 * join_seconds,
        heartbeat_timeout_in_ms=1000 * silent_seconds,
    )

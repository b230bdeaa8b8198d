"""Trace and optimise graphs in about half of TensorFlow's usual time. Ours have thousands of tiny ops."""

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import tensorflow as tf

from keras_dcnlg.compat import grappler_passes, share_constants

# Grappler's other passes take seconds, and make neither a search nor a training step faster.
PASSES = ("function", "common_subgraph_elimination", "dependency")
StepFunction = Callable[[Any], Any]


def traced(function: Callable[..., Any], signature: Sequence[Any]) -> tf.types.experimental.PolymorphicFunction:
    """Return `tf.function(function)` for one signature. Equal constants share one node of its graph."""

    @functools.wraps(function)
    def sharing(*arguments: Any) -> Any:
        share_constants()
        return function(*arguments)

    return tf.function(sharing, signature, autograph=False)


def few_passes() -> AbstractContextManager[None]:
    """Return a context in which the functions that this thread calls are optimised only by `PASSES`."""
    return grappler_passes(PASSES)


class TracedOnce:
    """A mixin for a `keras.Model`, whose training and test steps are then traced once for each dataset spec.

    Keras traces them on concrete batches and loosens one dimension at a time, which here takes five or more traces
    of several seconds each. The dataset's own spec says at once which dimensions vary.
    """

    def make_train_function(self, force: bool = False) -> None:
        self._make_step("train_function", super().make_train_function, force)  # type: ignore[misc]

    def make_test_function(self, force: bool = False) -> None:
        self._make_step("test_function", super().make_test_function, force)  # type: ignore[misc]

    def _make_step(self: Any, name: str, make: Callable[[bool], None], force: bool) -> None:
        before = getattr(self, name)
        make(force)
        if getattr(self, name) is not before and not self.run_eagerly and self.steps_per_execution == 1:
            setattr(self, name, _for_each_spec(getattr(self, name)))


def _for_each_spec(step: StepFunction) -> StepFunction:
    graphs: dict[str, Any] = {}

    def run(iterator: Any) -> Any:
        spec = getattr(iterator, "element_spec", None)
        if spec is None:
            return step(iterator)
        if (key := repr(spec)) not in graphs:
            graphs[key] = traced(lambda batch: step([batch]), [spec])
        batch = next(iterator)
        with few_passes():
            return graphs[key](batch)

    return run

"""Trace a Keras step once, for batches of any size and length."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

StepFunction = Callable[[Any], Any]


def traced_once(step: StepFunction) -> StepFunction:
    """Wrap `train_function` or `test_function`.

    Keras traces them on concrete batches and loosens one dimension at a time, which here takes five or more traces
    of several seconds each. The dataset's own spec says at once which dimensions vary.
    """
    graphs: dict[str, Any] = {}

    def run(iterator: Any) -> Any:
        spec = getattr(iterator, "element_spec", None)
        if spec is None:
            return step(iterator)
        if (key := repr(spec)) not in graphs:
            graphs[key] = tf.function(lambda batch: step([batch]), input_signature=[spec], autograph=False)
        return graphs[key](next(iterator))

    return run

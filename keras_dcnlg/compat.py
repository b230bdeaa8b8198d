"""Every use of another library's private names. `tests/test_compat.py` has a test for each.

The libraries are imported where they are used, so that scoring does not load TensorFlow.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import babel
    import keras
    import tensorflow as tf
    from sacrebleu.metrics.base import Metric


def all_layers(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
    """Return the layer and all those inside it, parents first."""
    return list(layer._flatten_layers())


def variable_index(optimizer: keras.optimizers.Optimizer, variable: tf.Variable) -> int:
    """Return the place of a variable, or of a replica's copy of it, among those that the optimizer was built for."""
    return int(optimizer._get_variable_index(variable))


def import_keras_hub() -> ModuleType:
    """Import KerasHub. Its version 0.32 wants two functions from a module that Keras 3.16 moved them out of."""
    from keras.src import backend
    from keras.src.backend.common import masking

    for name in ("get_keras_mask", "set_keras_mask"):
        vars(backend).setdefault(name, getattr(masking, name))
    import keras_hub

    return keras_hub


def as_minimised(metric: keras.metrics.Metric) -> keras.metrics.Metric:
    """Wrap a metric so that callbacks such as `EarlyStopping` know, with no `mode`, that lower is better."""
    from keras.src.trainers.compile_utils import MetricsList

    metric._direction = "down"
    wrapper = MetricsList([metric], name=metric.name)
    wrapper.result = wrapper.get_result
    return wrapper


class BuildsWithoutData:
    """A mixin for a model whose `fit`, under a distribution strategy, reads no batch just to build it.

    Keras would free that batch's iterator, which can crash the process while threads still read ahead. Across
    workers it also fails to average the batch.
    """

    def _maybe_symbolic_build(self: Any, iterator: Any = None, data_batch: Any = None) -> None:
        if self._distribute_strategy is None or not self.built:
            super()._maybe_symbolic_build(iterator, data_batch)  # type: ignore[misc]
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
    from tensorflow.python.eager import context

    return bool(context.context()._initialized)


def set_cluster_timeouts(leader: str, join_seconds: int, silent_seconds: int) -> None:
    """Bound how long workers wait to meet, which by default is an hour, and how long one may be silent."""
    from tensorflow.python.eager import context

    context.context().configure_coordination_service(
        "standalone",
        leader,
        cluster_register_timeout_in_ms=1000 * join_seconds,
        heartbeat_timeout_in_ms=1000 * silent_seconds,
    )


def segment_statistics(metric: Metric, texts: Sequence[str], references: Sequence[Sequence[Any]]) -> list[list[float]]:
    """Return sacrebleu's statistics for each text, which add up over any subset."""
    return metric._extract_corpus_statistics(texts, references)


def score_from_totals(metric: Metric, totals: list[float]) -> float:
    """Return the score for the sum of some texts' `segment_statistics`."""
    return float(metric._compute_score_from_stats(totals).score)


class TerInternals:
    """A mixin for a subclass of sacrebleu's `TER` that gives `count_edits`, and may call its search for shifts."""

    KEEP, SUBSTITUTE, DELETE, INSERT = " ", "s", "d", "i"  # The letters of a trace.
    BEAM_WIDTH, MAX_SHIFT_CANDIDATES = 25, 1000

    def count_edits(self, words: list[str], references: list[list[str]]) -> list[float]:
        """Return the fewest edits to any reference, and the references' mean length."""
        raise NotImplementedError

    @staticmethod
    def best_shift(text: Any, reference: Any, distance: Any, tried: int) -> tuple[int, Any, int]:
        """Return the best shift's gain, the shifted text, and the number of candidates tried so far."""
        from sacrebleu.metrics import lib_ter

        return lib_ter._shift(text, reference, distance, tried)

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[float]:
        return self.count_edits(hypothesis.split(), ref_kwargs["ref_words"])


def unit_names(locale: babel.Locale) -> Iterator[tuple[str, str]]:
    """Yield the id and each name of a locale's units. Babel formats a unit, but does not list them."""
    for unit, widths in locale._data["unit_patterns"].items():
        for pattern in (pattern for width in ("short", "long") for pattern in widths.get(width, {}).values()):
            if pattern.startswith("{0}"):
                yield unit, " ".join(pattern.removeprefix("{0}").split())


def sheet_xml(sheet: Any) -> bytes:
    """Return the XML of an openpyxl sheet that was opened read-only."""
    with sheet._get_source() as part:
        return part.read()


def sheet_part(sheet: Any) -> str:
    """Return the name of that XML inside the workbook's archive."""
    return str(sheet._worksheet_path)


def set_shared_strings(sheet: Any, strings: Sequence[str]) -> None:
    """Give such a sheet the workbook's table of strings."""
    sheet._shared_strings = strings


def regex_split(texts: tf.Tensor, separator: str, kept: str) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the tokens and the row splits that `tensorflow_text.regex_split` gives for `[texts]` strings.

    That function adds some 350 ops to the graph, nearly all of which check the splits.
    """
    from tensorflow_text.python.ops.regex_split_ops import gen_regex_split_ops

    tokens, _, _, splits = gen_regex_split_ops.regex_split_with_offsets(texts, f"({separator})", f"({kept})")
    return tokens, splits


def optimised_graph(graph: tf.compat.v1.MetaGraphDef, passes: Sequence[str]) -> tf.compat.v1.GraphDef:
    """Return a graph after one round of these passes of Grappler. Its collection `train_op` names the outputs."""
    from tensorflow.python.grappler import tf_optimizer

    return tf_optimizer.OptimizeGraph(_with_passes(b"", tuple(passes)), graph)


@contextmanager
def grappler_passes(passes: Sequence[str]) -> Iterator[None]:
    """Give the functions that this thread calls one round of these passes. The public options are the process's."""
    from tensorflow.python.eager import context

    usual = context.context().function_call_options
    config = _with_passes(usual.config_proto_serialized, tuple(passes))
    context.context().function_call_options = context.FunctionCallOptions(usual.executor_type, config)
    try:
        yield
    finally:
        context.context().function_call_options = usual


@functools.cache
def _with_passes(serialized: bytes, passes: tuple[str, ...]) -> tf.compat.v1.ConfigProto:
    import tensorflow as tf

    config = tf.compat.v1.ConfigProto.FromString(serialized)
    options = config.graph_options.rewrite_options
    options.optimizers[:], options.meta_optimizer_iterations = passes, options.ONE
    options.disable_meta_optimizer |= not passes
    return config


def share_constants() -> None:
    """Let equal Python constants be one node in the graph that is being traced, and in each graph inside it.

    TensorFlow makes a node for every axis and every bound of a slice, which is a third of all ours.
    """
    from tensorflow.python.framework import ops

    _hook_constants()
    ops.get_default_graph().dcnlg_constants = {}


@functools.cache
def _hook_constants() -> None:
    """Wrap the function that makes a graph's constants. It does as before in the graphs that have not asked."""
    from tensorflow.python.framework import ops

    create = ops._create_graph_constant

    def create_once(value: Any, dtype: Any, shape: Any, *arguments: Any, **options: Any) -> tf.Tensor:
        graph, items = ops.get_default_graph(), value if isinstance(value, list | tuple) else [value]
        constants = _constants_of(graph)
        if constants is None or shape is not None or not all(type(item) in (int, float, bool, str) for item in items):
            return create(value, dtype, shape, *arguments, **options)
        # Each replica is traced in a thread of its own, for a device of its own.
        if (key := (threading.get_ident(), repr(value), dtype)) not in constants:
            constants[key] = create(value, dtype, shape, *arguments, **options)
        return constants[key]

    ops._create_graph_constant = create_once


def _constants_of(graph: Any) -> dict[Any, tf.Tensor] | None:
    """Return a graph's shared constants, or `None` if neither it nor a graph around it shares them."""
    outer = getattr(graph, "outer_graph", None)
    if not hasattr(graph, "dcnlg_constants") and outer is not None and _constants_of(outer) is not None:
        graph.dcnlg_constants = {}
    return getattr(graph, "dcnlg_constants", None)

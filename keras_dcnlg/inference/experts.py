"""Write a batch whose rows belong to different experts."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import keras
import tensorflow as tf

from keras_dcnlg.inference.hierarchy import Hierarchy, owned_weights
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.search.writing import WriteOptions
from keras_dcnlg.tensors.ops import gather_rows, growing_loop
from keras_dcnlg.tensors.types import Pieces, Planned, Tensors, Written

Writer = Callable[[Planned, tf.Tensor], Written]  # It takes some rows, and their nodes.
NO_WRITER = -1  # A row that chooses this gets empty texts.


def write_by_expert(
    root: Generator, hierarchy: Hierarchy | None, planned: Planned, node: tf.Tensor, options: WriteOptions
) -> Written:
    """Call `Generator.write` with the model and the weights of each row's `node`."""
    if hierarchy is None:
        return root.write(planned, options)
    experts = tf.gather(hierarchy.expert_of, node)

    def in_family(model: Generator, stacks: Tensors, planned: Planned, experts: tf.Tensor) -> Written:
        if hierarchy.kind == "subset" and model.mixes_experts:
            return model.write(planned, options, gather_rows(stacks, experts))
        return _one_expert_at_a_time(model, owned_weights(model, hierarchy.kind), stacks, planned, experts, options)

    if not hierarchy.other_roots:
        return in_family(root, hierarchy.stacks[0], planned, experts)

    families = zip((root, *hierarchy.other_roots), hierarchy.stacks, strict=True)
    writers = [partial(in_family, model, stacks) for model, stacks in families]
    return write_in_turn(writers, tf.gather(hierarchy.family_of, node), planned, experts, options)


def write_in_turn(
    writers: Sequence[Writer], chosen: tf.Tensor, planned: Planned, nodes: tf.Tensor, options: WriteOptions
) -> Written:
    """Call each writer with the rows that have `chosen` it, and their `nodes`. One that has none costs nothing."""

    def add(results: Written, rows: tf.Tensor, writer: Writer) -> Written:
        def written() -> Written:
            return _with_rows(results, rows, writer(*gather_rows((planned, nodes), rows)))

        return tf.cond(tf.size(rows) > 0, written, lambda: results)

    results = _blank(tf.size(chosen), options.texts)
    for number, writer in enumerate(writers):
        results = add(results, tf.where(chosen == number)[:, 0], writer)
    return results


def _one_expert_at_a_time(
    model: Generator,
    owned: Mapping[str, keras.Variable],
    stacks: Tensors,
    planned: Planned,
    experts: tf.Tensor,
    options: WriteOptions,
) -> Written:
    """Write each expert's rows with its weights swapped in, so that one traced model serves them all."""
    present, _ = tf.unique(experts)

    def write_group(turn: tf.Tensor, results: Written) -> tuple[tf.Tensor, Written]:
        rows = tf.where(experts == present[turn])[:, 0]
        swapped = [(weight, tf.gather(stacks[key], present[turn])) for key, weight in owned.items()]
        with keras.StatelessScope(state_mapping=swapped):
            return turn + 1, _with_rows(results, rows, model.write(gather_rows(planned, rows), options))

    start = (tf.constant(0), _blank(tf.size(experts), options.texts))
    return growing_loop(lambda turn, _: turn < tf.size(present), write_group, *start, parallel_iterations=1)[1]


def _blank(batch: tf.Tensor, texts: tf.Tensor | int) -> Written:
    empty = tf.fill([batch, texts, 1], "")
    pieces = Pieces(space=empty, text=empty, name=empty, value=empty)
    return Written(pieces, tf.zeros([batch, texts]), tf.zeros([batch, texts], tf.bool))


def _with_rows(results: Written, rows: tf.Tensor, found: Written) -> Written:
    """Return the results with these rows replaced, padding the pieces of both to one length."""
    length = tf.maximum(*(tf.shape(written.pieces["text"])[2] for written in (results, found)))

    def padded(cells: tf.Tensor) -> tf.Tensor:
        if cells.shape.rank == 2:
            return cells
        return tf.pad(cells, [[0, 0], [0, 0], [0, length - tf.shape(cells)[2]]], constant_values="")

    return tf.nest.map_structure(
        lambda old, new: tf.tensor_scatter_nd_update(padded(old), rows[:, None], padded(new)), results, found
    )

"""Tensor helpers for padded rows and for rows of unequal length.

TensorFlow's own functions for ragged rows add tens of ops each, which every request would pay for.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the op that splits, which loading an export needs too.

from keras_dcnlg.compat import regex_split
from keras_dcnlg.tensors.types import Tensors

Bundle = TypeVar("Bundle", bound=Mapping[str, Any])
Nest = TypeVar("Nest")
LEAST_DRAWN = 0.02  # Beside the likeliest choice. Label smoothing leaves every word a small chance.


def ints(tensor: tf.Tensor) -> tf.Tensor:
    return tf.cast(tensor, tf.int32)


def floats(tensor: tf.Tensor) -> tf.Tensor:
    return tf.cast(tensor, tf.float32)


def take(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """Return `values[b, indices[b, ...]]` for each row `b`."""
    return tf.gather(values, indices, batch_dims=1)


def true_first(mask: tf.Tensor) -> tf.Tensor:
    """Return, for each row, the indices where `mask` is true, in order, and then the others."""
    return tf.argsort(ints(mask), direction="DESCENDING", stable=True)


def sizes_of(tensor: tf.Tensor) -> list[tf.Tensor]:
    """Return the size of each axis. Indexing `tf.shape` takes five ops for each."""
    return tf.unstack(tf.shape(tensor), tensor.shape.rank)


def segment_ids(groups: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Turn each row's group numbers (below `size`) into numbers that no other row shares."""
    return groups + size * tf.expand_dims(tf.range(sizes_of(groups)[0]), 1)


def sum_at(amounts: tf.Tensor, places: tf.Tensor, size: tf.Tensor | int) -> tf.Tensor:
    """Add `[batch, any, length]` amounts up at their `[batch, length]` places, giving `[batch, any, size]`."""
    batch, across = sizes_of(amounts)[:2]
    sums = tf.math.unsorted_segment_sum(tf.transpose(amounts, [0, 2, 1]), segment_ids(places, size), batch * size)
    return tf.transpose(tf.reshape(sums, [batch, size, across]), [0, 2, 1])


def first_occurrence(strings: tf.Tensor) -> tf.Tensor:
    """Return, for each string of `[batch, length]`, the index of the first equal one in its row."""
    shape, places = tf.shape(strings), tf.range(tf.size(strings))
    batch, length = tf.unstack(shape, 2)
    kinds = tf.unique(tf.reshape(strings, [-1]), tf.int64).idx
    groups = tf.unique(kinds * tf.cast(batch, tf.int64) + tf.cast(places // length, tf.int64)).idx
    return tf.reshape(tf.gather(tf.math.unsorted_segment_min(places % length, groups, tf.size(groups)), groups), shape)


def is_first(strings: tf.Tensor) -> tf.Tensor:
    """Return whether each string of `[batch, length]` is the first of its kind in its row."""
    return first_occurrence(strings) == tf.range(sizes_of(strings)[1])


def is_among(needles: tf.Tensor, haystack: tf.Tensor) -> tf.Tensor:
    """Return whether each string of `[batch, any]` needles is in its row of the haystack. "" never is."""
    size = sizes_of(haystack)[1]
    return (first_occurrence(tf.concat([haystack, needles], axis=1))[:, size:] < size) & (needles != "")


def flat(cells: tf.Tensor) -> tf.Tensor:
    """Reshape `[batch, ...]` to `[batch, cells]`."""
    return tf.reshape(cells, [tf.shape(cells)[0], -1])


def draw(logits: tf.Tensor, uniforms: tf.Tensor) -> tf.Tensor:
    """Sample an index from each row's softmax, less its far tail, by that row's own number between 0 and 1."""
    weights = tf.exp(logits - tf.reduce_max(logits, axis=-1, keepdims=True))
    bounds = tf.cumsum(tf.where(weights < LEAST_DRAWN, 0.0, weights), axis=-1)
    return tf.reduce_sum(ints(bounds < uniforms[..., None] * bounds[..., -1:]), axis=-1)


def uniforms_from(seeds: tf.Tensor, steps: tf.Tensor) -> tf.Tensor:
    """Hash `[batch]` strings and `[steps]` to numbers in (0, 1).

    TensorFlow's generators would tie a row to its batch.
    """
    buckets = tf.strings.to_hash_bucket_fast(seeds[:, None] + ":" + tf.as_string(steps), 2**20)
    return (floats(buckets) + 0.5) / 2**20


def uniforms_if(sample: tf.Tensor, seeds: tf.Tensor, steps: tf.Tensor | int) -> tf.Tensor:
    """Return `[batch, steps]` numbers to sample by, or -1 everywhere unless `sample` is true."""
    return tf.cond(
        sample, lambda: uniforms_from(seeds, tf.range(steps)), lambda: tf.fill([tf.size(seeds), steps], -1.0)
    )


def compact(features: Bundle, kept: tf.Tensor) -> Bundle:
    """Move the `kept` entries of `[batch, length]` features to the front, blank the others, and cut the rows short."""
    counts = tf.reduce_sum(ints(kept), axis=1)
    order = true_first(kept)[:, : tf.maximum(tf.reduce_max(counts), 1)]
    mask = take(kept, order)
    return tf.nest.map_structure(lambda cells: tf.where(mask, take(cells, order), tf.zeros([], cells.dtype)), features)


def masked(tensors: Nest, mask: tf.Tensor) -> Nest:
    """Apply `tf.boolean_mask` to every tensor in a bundle, with far fewer ops."""
    cells = tf.where(mask)
    return tf.nest.map_structure(lambda tensor: tf.gather_nd(tensor, cells), tensors)


def on_distinct(convert: Callable[[tf.Tensor], tf.Tensor], strings: tf.Tensor) -> tf.Tensor:
    """Return `convert(strings)` for a function of each string alone, which is given equal ones only once."""
    distinct, index = tf.unique(tf.reshape(strings, [-1]))
    return tf.ensure_shape(tf.reshape(tf.gather(convert(distinct), index), tf.shape(strings)), strings.shape)


def each_repeated(rows: tf.Tensor, times: tf.Tensor | int) -> tf.Tensor:
    """Return the numbers below `rows`, each so many times in turn."""
    return tf.range(rows * times) // times


def gather_rows(tensors: Nest, rows: tf.Tensor) -> Nest:
    """Take these rows of every tensor in a bundle, or in a tuple of bundles."""
    return tf.nest.map_structure(lambda cells: tf.gather(cells, rows), tensors)


def merged(bundle: Bundle, *others: Mapping[str, Any]) -> Bundle:
    """Return the bundle with the others' tensors added. Unlike `|`, this keeps its type."""
    return cast(Bundle, dict(bundle) | {name: cells for other in others for name, cells in other.items()})


def picked(bundle: Mapping[str, Any], names: Iterable[str]) -> Tensors:
    """Return the named tensors of a bundle."""
    return {name: bundle[name] for name in names}


def string_table(entries: Mapping[str, int] | Mapping[str, str], default: int | str) -> tf.lookup.StaticHashTable:
    pairs = {"": default, **entries}  # A table cannot be empty, and no real key is.
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list(pairs), list(pairs.values())), default)


def numbered(entries: Iterable[str], first: int) -> dict[str, int]:
    return {entry: number for number, entry in enumerate(entries, first)}


def growing_loop(goes_on: Any, turn: Any, *start: Any, **options: Any) -> Any:
    """Run a `tf.while_loop` whose tensors may change in size."""
    loose = tf.nest.map_structure(lambda tensor: tf.TensorShape([None] * tensor.shape.rank), start)
    return tf.while_loop(goes_on, turn, start, shape_invariants=loose, **options)


def is_one_of(strings: tf.Tensor, listed: Iterable[str]) -> tf.Tensor:
    """Return whether each string is among a few constants."""
    return tf.reduce_any(strings[..., None] == tf.constant(list(listed), tf.string), axis=-1)


def split_at(texts: tf.Tensor, separator: str, kept: str = "") -> tf.RaggedTensor:
    """Split `[texts]` strings at a pattern. A separator that matches `kept` is a token too."""
    tokens, splits = regex_split(texts, separator, kept)
    return tf.RaggedTensor.from_row_splits(tf.reshape(tokens, [-1]), tf.reshape(splits, [-1]), validate=False)


def row_ids(ragged: tf.RaggedTensor) -> tf.Tensor:
    """Return the int32 row of each flat value."""
    places = tf.range(tf.size(ragged.flat_values, ragged.row_splits.dtype))
    found = tf.raw_ops.UpperBound(sorted_inputs=tf.expand_dims(ragged.row_splits, 0), values=tf.expand_dims(places, 0))
    return tf.reshape(found, [-1]) - 1


def joined_rows(ragged: tf.RaggedTensor) -> tf.Tensor:
    """Return each row's strings end to end."""
    return tf.strings.unsorted_segment_join(ragged.flat_values, row_ids(ragged), tf.size(ragged.row_splits) - 1)


def into_rows(values: tf.Tensor, rows: tf.Tensor, count: tf.Tensor, blank: float | str) -> tf.Tensor:
    """Deal `[values, ...]`, sorted by their int32 `rows`, into `count` padded rows that are at least one wide."""
    width = tf.maximum(1, tf.reduce_max(tf.math.unsorted_segment_sum(tf.ones_like(rows), rows, count)))
    padded = tf.raw_ops.RaggedTensorToTensor(
        shape=tf.stack([count, width, *values.shape[1:]]),
        values=values,
        default_value=tf.constant(blank, values.dtype),
        row_partition_tensors=[count, rows],
        row_partition_types=["FIRST_DIM_SIZE", "VALUE_ROWIDS"],
    )
    return tf.ensure_shape(padded, [None, None, *values.shape[1:]])

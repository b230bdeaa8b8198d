"""Small tensor helpers for padded rows."""

from collections.abc import Iterable, Mapping

import tensorflow as tf

Features = dict[str, tf.Tensor]


def ints(tensor: tf.Tensor) -> tf.Tensor:
    return tf.cast(tensor, tf.int32)


def floats(tensor: tf.Tensor) -> tf.Tensor:
    return tf.cast(tensor, tf.float32)


def take(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """`values[b, indices[b, ...]]` for each row `b`."""
    return tf.gather(values, indices, batch_dims=1)


def true_first(mask: tf.Tensor) -> tf.Tensor:
    """For each row, the indices where `mask` is true, in order, and then the others."""
    return tf.argsort(ints(mask), direction="DESCENDING", stable=True)


def segment_ids(groups: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Turn each row's group numbers (below `size`) into numbers that no other row shares."""
    return groups + size * tf.range(tf.shape(groups)[0])[:, None]


def first_occurrence(strings: tf.Tensor) -> tf.Tensor:
    """For each string of `[batch, length]`, the index of the first equal one in its row."""
    shape = tf.shape(strings)
    rows = tf.broadcast_to(tf.as_string(tf.range(shape[0]))[:, None], shape)
    distinct, groups = tf.unique(tf.reshape(rows + ":" + strings, [-1]))
    first = tf.math.unsorted_segment_min(tf.tile(tf.range(shape[1]), [shape[0]]), groups, tf.size(distinct))
    return tf.reshape(tf.gather(first, groups), shape)


def string_table(entries: Mapping[str, int] | Mapping[str, str], default: int | str) -> tf.lookup.StaticHashTable:
    pairs = {"": default, **entries}  # A table cannot be empty, and no real key is.
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list(pairs), list(pairs.values())), default)


def numbered(entries: Iterable[str], first: int) -> dict[str, int]:
    return {entry: number for number, entry in enumerate(entries, first)}

"""Rows of unequal length. TensorFlow's own functions for these add tens of ops each, which every request pays for."""

import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the op that splits, which loading an export needs too.

from keras_dcnlg.compat import regex_split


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

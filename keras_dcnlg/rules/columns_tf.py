"""`columns.py` in the graph."""

import tensorflow as tf

from keras_dcnlg.rules.columns import CAMEL_CASE, KEPT_SIGNS, SEPARATORS, SPACES
from keras_dcnlg.tensors.ops import on_distinct


def column_keys(names: tf.Tensor) -> tf.Tensor:
    """Return the `column_key` of each name."""
    return on_distinct(_column_keys, names)


def _column_keys(names: tf.Tensor) -> tf.Tensor:
    marked = names
    for pattern, rewrite in KEPT_SIGNS:
        marked = tf.strings.regex_replace(marked, pattern, rewrite)
    keys = tf.strings.lower(tf.strings.regex_replace(marked, SEPARATORS, ""), encoding="utf-8")
    return tf.where(keys == "", names, keys)


def new_relation_names(columns: tf.Tensor) -> tf.Tensor:
    """Return the `relation_name` of each column, as for one that the run does not know."""
    names = tf.strings.regex_replace(columns, SPACES, " ")
    is_camel = tf.strings.regex_full_match(names, f".*{CAMEL_CASE}.*")
    return tf.where(is_camel, names, tf.strings.lower(names, encoding="utf-8"))

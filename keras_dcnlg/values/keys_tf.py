"""`keys.py` in the graph."""

import tensorflow as tf

from keras_dcnlg.tensors.ops import is_among, is_first, on_distinct
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.keys import CAMEL_CASE, FLAG, KEPT_SIGNS, NAME, OWN, SEPARATORS, SHARED, SPACES, join_key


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
    """Return the `relation_name` of each column. It serves the columns that a run does not know."""
    names = tf.strings.regex_replace(columns, SPACES, " ")
    is_camel = tf.strings.regex_full_match(names, f".*{CAMEL_CASE}.*")
    return tf.where(is_camel, names, tf.strings.lower(names, encoding="utf-8"))


def name_slots(parts: tf.Tensor, is_table: bool) -> Facts:
    """Return the slot (`name`) and the key (`fact`) of each subject and object of `[batch, facts, 3]` strings."""
    subjects, relations, objects = tf.unstack(parts, 3, axis=-1)
    has_own_slot = (relations != "") & ~is_among(objects, subjects)
    if not is_table:
        is_name = tf.strings.regex_full_match(objects, NAME) & ~tf.strings.regex_full_match(objects, FLAG)
        pairs = tf.as_string(tf.strings.length(subjects)) + ":" + subjects + objects
        is_name &= is_first(pairs) & tf.reverse(is_first(tf.reverse(pairs, [1])), [1])
        has_own_slot &= ~is_name
    values = tf.stack([subjects, objects], axis=-1)
    has_own_slot = tf.stack([tf.zeros_like(has_own_slot), has_own_slot], axis=-1)
    own_slots = OWN + tf.as_string(tf.range(tf.shape(parts)[1]))[:, None]
    return {
        "name": tf.where(has_own_slot, own_slots, tf.where(values == "", "", SHARED + values)),
        "fact": join_key(tf.where(has_own_slot, tf.strings.regex_replace(relations, "\n", " ")[..., None], ""), values),
    }

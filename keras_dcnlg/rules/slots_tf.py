"""`slots.py` in the graph."""

import tensorflow as tf

from keras_dcnlg.rules.slots import FLAG, NAME, OWN, SHARED
from keras_dcnlg.tensors.ops import is_among, is_first
from keras_dcnlg.tensors.types import Facts


def name_slots(parts: tf.Tensor, is_table: bool) -> Facts:
    """Return the slot (`name`) and the key (`fact`) of each subject and object of `[batch, facts, 3]` strings."""
    subjects, relations, objects = tf.unstack(parts, 3, axis=-1)
    is_own = (relations != "") & ~is_among(objects, subjects)
    if not is_table:
        is_name = tf.strings.regex_full_match(objects, NAME) & ~tf.strings.regex_full_match(objects, FLAG)
        pairs = tf.as_string(tf.strings.length(subjects)) + ":" + subjects + objects
        is_name &= is_first(pairs) & tf.reverse(is_first(tf.reverse(pairs, [1])), [1])
        is_own &= ~is_name
    values, is_own = tf.stack([subjects, objects], axis=-1), tf.stack([tf.zeros_like(is_own), is_own], axis=-1)
    own = OWN + tf.as_string(tf.range(tf.shape(parts)[1]))[:, None]
    return {
        "name": tf.where(is_own, own, tf.where(values == "", "", SHARED + values)),
        "fact": tf.where(is_own, tf.strings.regex_replace(relations, "\n", " ")[..., None], "") + "\n" + values,
    }

"""Join the sentences of triples that have one subject, so that a text need not name it again and again."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.realisation.pieces import previous
from keras_dcnlg.tensors.ops import ints, take
from keras_dcnlg.tensors.types import Facts

# A pattern starts with its subject, is the language's plain sentence, has another shape, or must stand as it is.
SUBJECT_FIRST, PLAIN, OTHER, FIXED = range(4)
# It is written whole, as "and died in Kel", as "and the length is 40", or as "and Kel".
WHOLE, PREDICATE, NAMELESS, ITEM, FORMS = range(5)
LONGEST = 4  # In facts.


class Joins(NamedTuple):
    """How each of `[batch, facts]` is written."""

    form: tf.Tensor
    is_last_joint: tf.Tensor  # Whether it follows the conjunction, and not a comma.
    goes_on: tf.Tensor  # Whether the next is joined to it.


def order_of(facts: Facts, is_owed: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
    """Return the owed facts' indices in the plan's order, but with those that can be joined side by side."""
    rank = tf.argsort(tf.argsort(tf.where(facts["step"] > 0, facts["step"], tf.int32.max), stable=True))
    size = tf.shape(rank)[1]

    def first_among(*keys: tf.Tensor) -> tf.Tensor:
        is_same = tf.reduce_all([is_owed[:, None] & (key[..., None] == key[:, None]) for key in keys], axis=0)
        return tf.reduce_min(tf.where(is_same, rank[:, None], size), axis=2)

    subject, value = tf.unstack(facts["entity"], 2, axis=-1)
    # What is said of a value comes after the sentence that brings it in.
    is_value = tf.reduce_any(is_owed[:, None] & (subject[..., None] == value[:, None]), axis=2)
    keys = (
        rank,
        first_among(subject, facts["same_relation"]),
        shape,
        first_among(subject),
        tf.where(is_owed, ints(is_value), 2),
    )
    total = tf.zeros_like(rank, tf.int64)
    for key in reversed(keys):
        total = total * tf.cast(size + FIXED + 1, tf.int64) + tf.cast(key, tf.int64)
    return tf.argsort(total, stable=True)


def joins_of(
    facts: Facts, is_owed: tf.Tensor, order: tf.Tensor, pattern: tf.Tensor, shape: tf.Tensor, ends_in_value: tf.Tensor
) -> Joins:
    """Return how the facts are joined in that order. All but `order` are given, and returned, in the facts' own."""

    def is_repeated(cells: tf.Tensor) -> tf.Tensor:
        return take(cells, order) == previous(take(cells, order), -1)

    own, places = take(shape, order), tf.range(tf.shape(order)[1])
    has_subject = is_repeated(facts["entity"][..., 0]) & take(is_owed, order)
    is_alike = is_repeated(shape) & has_subject
    # A plain clause may follow one verb. After a list of them it would make a second "and".
    goes_on = is_alike | ((own == PLAIN) & has_subject & ~previous(is_alike, False))
    form = tf.where(own == SUBJECT_FIRST, PREDICATE, tf.where(own == PLAIN, NAMELESS, WHOLE)) * ints(goes_on)
    is_item = is_repeated(facts["same_relation"]) & is_repeated(pattern) & take(ends_in_value, order) & (own != FIXED)
    form = tf.where(is_item & has_subject, ITEM, form)
    start = tf.reduce_max((places * ints(form == WHOLE))[:, None] * ints(places <= places[:, None]), axis=2)
    form *= ints((places - start) % LONGEST > 0)
    following = tf.pad(form[:, 1:], [[0, 0], [0, 1]])
    return Joins(*(take(cells, tf.argsort(order)) for cells in (form, following != form, following != WHOLE)))

"""Fill triples into their patterns, and join the sentences of one subject so that a text need not name it again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.finishing.joining import with_contractions
from keras_dcnlg.finishing.pieces import as_running_text, previous
from keras_dcnlg.finishing.wording import OwnWording
from keras_dcnlg.patterns.pattern import NEW_RELATION, SUBJECT, Part, Pattern
from keras_dcnlg.patterns.writing.filling import COMMA
from keras_dcnlg.tensors.ops import gather_rows, ints, numbered, sizes_of, take
from keras_dcnlg.tensors.types import Facts, Pieces
from keras_dcnlg.values.tokens import GLUE

WORD, JOINT, STOP, OF_RELATION, OF_SUBJECT, OF_OBJECT, PLAINLY = range(7)  # What a part writes.
# A pattern starts with its subject, is the language's plain sentence, has another shape, or must stand as it is.
SUBJECT_FIRST, PLAIN, OTHER, FIXED = range(4)
# It is written whole, as "and died in Kel", as "and the length is 40", or as "and Kel".
WHOLE, PREDICATE, NAMELESS, ITEM, FORMS = range(5)
LONGEST = 4  # In facts.


class RelationFiller:
    """Holds the patterns' parts.

    Args:
        patterns: They are numbered from 1.
        shapes: Each one's shape, by which `aggregation` joins it to others.
        nameless: The plain sentence that names no subject.
        vocabulary: The run's vocabulary.
        own: The user's wordings of values, if there are any.
    """

    def __init__(
        self,
        patterns: Sequence[Pattern],
        shapes: Sequence[int],
        nameless: Pattern,
        vocabulary: Vocabulary,
        own: OwnWording | None,
    ) -> None:
        self._vocabulary, self._own = vocabulary, own
        conjunction = vocabulary.language.clause_words.conjunctions[:1]  # Its id follows the comma's.
        words = (part.text for one in (*patterns, nameless) for part in one.parts)
        self._words = list(dict.fromkeys(["", COMMA, *conjunction, *words]))
        self._parts = self._table_of(patterns, nameless)
        self._shapes = np.array([FIXED, *(shape if conjunction else FIXED for shape in shapes)], "int32")
        ends = (one.parts[-2].relation if one.parts[1:] else "" for one in patterns)
        self._ends_in_value = np.array([False, *(relation not in ("", SUBJECT) for relation in ends)])

    def __call__(self, facts: Facts, chosen: tf.Tensor) -> tuple[Pieces, tf.Tensor]:
        """Return `[batch, facts, pieces]` for the facts whose `chosen` pattern is not 0, and the order of those."""
        is_owed, at, shape = chosen > 0, tf.where(chosen > 0), tf.gather(self._shapes, chosen)
        order = order_of(facts, is_owed, shape)
        joins = joins_of(facts, is_owed, order, chosen, shape, tf.gather(self._ends_in_value, chosen))
        chosen, form, is_last_joint, goes_on = (tf.gather_nd(cells, at) for cells in (chosen, *joins))
        word, role = tf.unstack(tf.gather_nd(self._parts, tf.stack([chosen, form], axis=1)), 2, axis=-1)
        word = (word + ints((role == JOINT) & is_last_joint[:, None])) * ints((role != STOP) | ~goes_on[:, None])
        texts, names, values, verbatim, phrase, plain = (
            tf.gather_nd(facts[name], at)
            for name in ("value_text", "name", "value", "verbatim", "relation_phrase", "plain_text")
        )
        side, is_slot = ints(role != OF_SUBJECT), role >= OF_RELATION
        is_value, plain = role > OF_RELATION, tf.where(plain == "", texts[:, 1], plain)
        filled = take(tf.stack([phrase, texts[:, 0], texts[:, 1], plain], axis=1), tf.maximum(role - OF_RELATION, 0))
        text = tf.where(is_slot, filled, tf.gather([one.strip(GLUE) for one in self._words], word))
        is_exact = (is_value & (take(verbatim, side) > 0)) | (form != WHOLE)[:, None]
        text, space = as_running_text(text, word, self._words, is_slot, is_value, is_exact, self._vocabulary)
        name, value = (tf.where(is_value, take(cells, side), "") for cells in (names, values))
        pieces: Pieces = {"space": space, "text": text, "name": name, "value": value}
        pieces = self._own.reworded(gather_rows(facts, at[:, 0]), pieces) if self._own else pieces
        pieces = with_contractions(pieces, self._vocabulary.language)
        blank = tf.fill([*sizes_of(is_owed), self._parts.shape[2]], "")
        return tf.nest.map_structure(lambda cells: tf.tensor_scatter_nd_update(blank, at, cells), pieces), order

    def _table_of(self, patterns: Sequence[Pattern], nameless: Pattern) -> np.ndarray:
        """Return `[1 + patterns, forms, parts, 2]`: each part's word and role, in each form of `aggregation`."""
        ids = numbered(self._words, 0)

        def cells(pattern: Pattern) -> list[tuple[int, int]]:
            own = [(ids[part.text], _role(part, pattern)) for part in pattern.parts]
            return [*own[:-1], (own[-1][0], STOP)] if own and own[-1][1] == WORD else own

        table = np.zeros(
            [1 + len(patterns), FORMS, 1 + max(len(one.parts) for one in (*patterns, nameless)), 2], "int32"
        )
        for forms, own in zip(table[1:], map(cells, patterns), strict=True):
            joined = ([(ids[COMMA], JOINT), *rest] for rest in (own[1:], cells(nameless), own[-2:]))
            for row, parts in zip(forms, (own, *joined), strict=True):
                row[: len(parts)] = np.reshape(parts, [-1, 2])
        return table


def _role(part: Part, pattern: Pattern) -> int:
    if part.text:
        return WORD
    of_object = PLAINLY if pattern.origin == "plain" else OF_OBJECT
    return {SUBJECT: OF_SUBJECT, NEW_RELATION: OF_RELATION}.get(part.relation, of_object)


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

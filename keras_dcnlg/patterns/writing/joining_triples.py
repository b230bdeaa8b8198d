"""Write one pattern for each fact, and join those of one subject so that a text need not name it again and again."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.finishing.joining import with_contractions
from keras_dcnlg.finishing.pieces import previous
from keras_dcnlg.finishing.wording import OwnWording
from keras_dcnlg.patterns.pattern import NEW_RELATION, Part, Pattern, Patterns, relations_of
from keras_dcnlg.patterns.writing.filling import COMMA, FILLED_FROM, Filler
from keras_dcnlg.tensors.ops import gather_rows, ints, merged, sizes_of, take
from keras_dcnlg.tensors.types import Facts, Pieces
from keras_dcnlg.values.cells import Table

# A pattern's shape: it starts with its subject, is the language's plain sentence, is neither, or must not change.
SUBJECT_FIRST, PLAIN, OTHER, FIXED = range(4)
# A clause's form: the whole sentence, "and died in Kel", "and the length is 40", or "and Kel".
FORMS = WHOLE, PREDICATE, NAMELESS, ITEM = range(4)
LONGEST_SENTENCE = 4  # In facts.


class _Clauses(NamedTuple):
    """How each of `[batch, facts]` is written."""

    form: tf.Tensor
    is_last: tf.Tensor  # 1 if it follows the conjunction, and not a comma.
    goes_on: tf.Tensor  # 1 if the next is joined to it.


class ClauseWriter:
    """Holds each pattern in all the forms that it can take as a clause.

    Args:
        patterns: By a number from 1, each pattern and its shape.
        nameless: The plain sentence that names no subject.
        vocabulary: The run's vocabulary.
        wording: The user's wordings of values, if there are any.
    """

    def __init__(
        self,
        patterns: Mapping[int, tuple[Pattern, int]],
        nameless: Pattern,
        vocabulary: Vocabulary,
        wording: OwnWording | None,
    ) -> None:
        self._language, self._wording = vocabulary.language, wording
        joints, size = (COMMA, *vocabulary.language.clause_words.conjunctions[:1]), 1 + max(patterns, default=0)
        self._shapes, self._ends_in_value = np.full(size, FIXED, "int32"), np.zeros(size, bool)
        self._clauses, clauses = np.zeros((size, len(FORMS), 2, 2), "int32"), dict[Pattern, int]()
        for number, (pattern, shape) in patterns.items():
            parts, can_join = pattern.parts, shape != FIXED and len(joints) > 1
            bodies = parts, parts[1:], nameless.parts, parts[-2:]
            for form, is_last, goes_on in product(FORMS, (0, 1), (0, 1)):
                if can_join:
                    parts = (Part(joints[is_last]),) * (form != WHOLE) + bodies[form][: -1 if goes_on else None]
                clause = Pattern.model_construct(parts=parts, origin=pattern.origin)
                self._clauses[number, form, is_last, goes_on] = clauses.setdefault(clause, 1 + len(clauses))
            if can_join:
                self._shapes[number] = shape
                self._ends_in_value[number] = bool(relations_of(pattern.parts[-2:-1]))
        said = [next((name for name in clause.says if name != NEW_RELATION), "") for clause in clauses]
        topics, self._topics = np.unique(["", *said], return_inverse=True)
        table = vocabulary.table or Table(columns={})
        self._filler = Filler(list(clauses), topics[1:].tolist(), Patterns(), table, vocabulary, ())

    def __call__(self, facts: Facts, chosen: tf.Tensor) -> tuple[Pieces, tf.Tensor]:
        """Return `[batch, facts, pieces]` for the facts whose `chosen` pattern is not 0, and the order of those."""
        blank = dict.fromkeys(Pieces.__annotations__, tf.fill([*sizes_of(chosen), 1], ""))
        unchanged = tf.zeros_like(chosen) + tf.range(tf.shape(chosen)[1])
        return tf.cond(tf.reduce_any(chosen > 0), lambda: self._written(facts, chosen), lambda: (blank, unchanged))

    def _written(self, facts: Facts, chosen: tf.Tensor) -> tuple[Pieces, tf.Tensor]:
        at, shape = tf.where(chosen > 0), tf.gather(self._shapes, chosen)
        order = _order(facts, chosen > 0, shape)
        forms = _clauses(facts, order, chosen, shape, tf.gather(self._ends_in_value, chosen))
        clause = tf.gather_nd(self._clauses, tf.gather_nd(tf.stack([chosen, *forms], axis=-1), at))[:, None]
        # Each fact is filled in as a row of its own.
        alone = merged(facts, {name: tf.gather_nd(facts[name], at)[:, None] for name in FILLED_FROM})
        continues = tf.gather_nd(forms.form, at)[:, None] != WHOLE
        pieces, _ = self._filler(alone, ints(tf.gather(self._topics, clause)), clause[:, None], continues)
        pieces = self._wording.reworded(gather_rows(facts, at[:, 0]), pieces) if self._wording else pieces
        pieces = with_contractions(pieces, self._language)
        blank = tf.fill([*sizes_of(chosen), tf.shape(pieces["text"])[1]], "")
        return tf.nest.map_structure(lambda cells: tf.tensor_scatter_nd_update(blank, at, cells), pieces), order


def _order(facts: Facts, is_written: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
    """Return the written facts' indices in the plan's order, but with those that can be joined side by side."""
    rank = tf.argsort(tf.argsort(tf.where(facts["step"] > 0, facts["step"], tf.int32.max), stable=True))
    size = tf.shape(rank)[1]

    def first_among(*keys: tf.Tensor) -> tf.Tensor:
        is_same = tf.reduce_all([is_written[:, None] & (key[..., None] == key[:, None]) for key in keys], axis=0)
        return tf.reduce_min(tf.where(is_same, rank[:, None], size), axis=2)

    subject, value = tf.unstack(facts["entity"], 2, axis=-1)
    # What is said of a value comes after the sentence that brings it in.
    is_value = tf.reduce_any(is_written[:, None] & (subject[..., None] == value[:, None]), axis=2)
    keys = (
        tf.where(is_written, ints(is_value), 2),
        first_among(subject),
        shape,
        first_among(subject, facts["same_relation"]),
        rank,
    )
    total = tf.zeros_like(rank, tf.int64)
    for key in keys:
        total = total * tf.cast(size + FIXED + 1, tf.int64) + tf.cast(key, tf.int64)
    return tf.argsort(total, stable=True)


def _clauses(
    facts: Facts, order: tf.Tensor, pattern: tf.Tensor, shape: tf.Tensor, ends_in_value: tf.Tensor
) -> _Clauses:
    """Return how the facts are joined in that order. All but `order` are given, and returned, in the facts' own."""

    def is_repeated(cells: tf.Tensor) -> tf.Tensor:
        return take(cells, order) == previous(take(cells, order), -1)

    shapes, places = take(shape, order), tf.range(tf.shape(order)[1])
    has_subject = is_repeated(facts["entity"][..., 0]) & take(pattern > 0, order)
    is_alike = is_repeated(shape) & has_subject
    # A plain clause may follow one verb. After a list of verbs it would make a second "and".
    joins = is_alike | ((shapes == PLAIN) & has_subject & ~previous(is_alike, False))
    form = tf.where(shapes == SUBJECT_FIRST, PREDICATE, tf.where(shapes == PLAIN, NAMELESS, WHOLE)) * ints(joins)
    is_item = is_repeated(facts["same_relation"]) & is_repeated(pattern) & take(ends_in_value, order)
    form = tf.where(is_item & has_subject, ITEM, form)
    start = tf.reduce_max((places * ints(form == WHOLE))[:, None] * ints(places <= places[:, None]), axis=2)
    form *= ints((places - start) % LONGEST_SENTENCE > 0)
    following = tf.pad(form[:, 1:], [[0, 0], [0, 1]])
    return _Clauses(*(take(ints(cells), tf.argsort(order)) for cells in (form, following != form, following != WHOLE)))

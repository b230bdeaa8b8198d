"""What a fact's column adds to its features: the case of its value, its category, and the words that it lends."""

from collections.abc import Iterable

import tensorflow as tf

from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.rules.casing_tf import write_all_in_case
from keras_dcnlg.rules.tokens_tf import words_of_cells
from keras_dcnlg.tensors.ops import ints, numbered, string_table
from keras_dcnlg.tensors.types import Facts

_ACRONYM = r".*\pL\p{Lu}.*|.*\d.*"


class CellFeatures:
    """Holds what a vocabulary knows of each column as lookup tables."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._columns = vocabulary.table.columns if vocabulary.table else {}
        self._groups = vocabulary.table.groups if vocabulary.table else None
        self._cases = list(dict.fromkeys(vocabulary.cases.values()))
        with tf.init_scope():
            self._case_of = string_table(
                {name: 1 + self._cases.index(one) for name, one in vocabulary.cases.items()}, 0
            )
            self._column_of = string_table(numbered(self._columns, 1), 0)
            self._uncopied = string_table(dict.fromkeys(vocabulary.uncopied, 1), 0)
        self.tables = [self._case_of, self._column_of, self._uncopied]

    def cased(self, objects: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        """Return each object in its relation's letter case."""
        cases, written = self._case_of.lookup(relations), objects
        for number, case in enumerate(self._cases, 1):
            written = tf.where(cases == number, write_all_in_case(objects, case), written)
        return written

    def columns(self, objects: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        """Return each fact's relation as the user knows it: for a role, the column that has it in this row."""
        if self._groups is None:
            return relations
        name, swapped = self._groups.swapped_fact
        is_swapped, columns = tf.reduce_any((relations == name) & (objects == swapped), 1, keepdims=True), relations
        for way in (False, True):
            for column, role in self._groups.roles(way).items():
                columns = tf.where((relations == role) & (is_swapped == way), column, columns)
        return columns

    def __call__(self, facts: Facts) -> Facts:
        """Return the fields `category`, `follows`, `uncopied` and `cell_text`."""
        relations, objects, columns = facts["relation_name"], facts["value"][..., 1], self._columns.values()
        column = self._column_of.lookup(relations)

        def where_column(truths: Iterable[bool]) -> tf.Tensor:
            return tf.gather([False, *truths], column)

        words = tf.zeros_like(objects[..., None][..., :0])
        if any(one.lends_words for one in columns):
            cells = tf.where(where_column(one.lends_words for one in columns), objects, "")
            words = words_of_cells(tf.reshape(cells, [-1]))
            words = tf.where(
                tf.strings.regex_full_match(words, _ACRONYM), words, tf.strings.lower(words, encoding="utf-8")
            )
            words = tf.reshape(words, [tf.shape(cells)[0], tf.shape(cells)[1], tf.shape(words)[1]])
        before = tf.pad(relations[:, :-1], [[0, 0], [1, 0]], constant_values="")
        return {
            "category": facts["identity"][..., 1] * ints(where_column(one.is_closed for one in columns)),
            "follows": ints(where_column(one.kind == "list" for one in columns) & (relations == before)),
            "uncopied": self._uncopied.lookup(facts["fact"]),
            "cell_text": words,
        }

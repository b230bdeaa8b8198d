"""`cells.py` in the graph."""

from collections.abc import Collection

import tensorflow as tf

from keras_dcnlg.tensors.ops import is_one_of, row_ids, string_table
from keras_dcnlg.values.cells import (
    BLANK_EDGES,
    BRACKETED,
    ITEM_MARK,
    NO_SUBJECT,
    OUTER_BRACKETS,
    QUOTED_COMMA,
    UNKNOWN_MARKERS,
    Table,
    separator_pattern,
)
from keras_dcnlg.values.keys import join_key

_UNLISTED = "\n"  # Marks a spelling that the table lacks. It cannot be a value, as those are stripped.


class CellReader:
    """Does what `Table.facts` does for the lines of a whole batch, up to the roles and the derived values.

    Args:
        table: The run's table.
        exact: The relations whose values keep their spelling.
    """

    def __init__(self, table: Table, exact: Collection[str] = ()) -> None:
        self._table = table
        separators = {name: column.separators for name, column in table.columns.items() if column.separators}
        self._separators = list(dict.fromkeys(separators.values()))
        lists = {name: 1 + self._separators.index(signs) for name, signs in separators.items()}
        spellings = {
            join_key(name, spelling): value
            for name, column in table.columns.items()
            for spelling, value in column.spellings.items()
            if name not in exact or not value
        }
        with tf.init_scope():
            self._lists, self._spellings = string_table(lists, 0), string_table(spellings, _UNLISTED)
        self.tables = [self._lists, self._spellings]

    def __call__(self, parts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the `[facts, 3]` facts of `[lines, 3]` triples, and the line that each came from."""
        lines = tf.range(tf.shape(parts)[0])
        subjects, relations, cells = tf.unstack(parts, 3, axis=1)
        if self._table.subject_relation:  # Each line is followed by one that has its subject as a cell.
            relations = _interleaved(relations, tf.fill(tf.shape(lines), self._table.subject_relation))
            cells = _interleaved(cells, tf.where(subjects == NO_SUBJECT, "", subjects))
            lines = tf.repeat(lines, 2)
        items = self._split(relations, cells)
        lines, relations = (tf.gather(column, row_ids(items)) for column in (lines, relations))
        values = tf.strings.regex_replace(items.flat_values, BLANK_EDGES, "")
        lowered = tf.strings.lower(values, encoding="utf-8")
        spelt = self._spellings.lookup(join_key(relations, lowered))
        values = tf.where(spelt == _UNLISTED, tf.where(is_one_of(lowered, UNKNOWN_MARKERS), "", values), spelt)
        subjects = tf.gather(subjects, lines) if self._table.has_subject else tf.fill(tf.shape(lines), NO_SUBJECT)
        kept = tf.where(values != "")[:, 0]
        return tf.gather(tf.stack([subjects, relations, values], axis=1), kept), tf.gather(lines, kept)

    def _split(self, relations: tf.Tensor, cells: tf.Tensor) -> tf.RaggedTensor:
        group = self._lists.lookup(relations)
        items = tf.strings.regex_replace(cells, OUTER_BRACKETS, "")
        items = tf.strings.regex_replace(items, QUOTED_COMMA, ITEM_MARK)
        cells = tf.where((group > 0) & tf.strings.regex_full_match(cells, BRACKETED), items, cells)
        for number, separators in enumerate(self._separators, 1):
            marked = tf.strings.regex_replace(cells, separator_pattern(separators), ITEM_MARK)
            cells = tf.where(group == number, marked, cells)
        return tf.strings.split(cells, ITEM_MARK)


def _interleaved(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    return tf.reshape(tf.stack([first, second], axis=1), [-1])

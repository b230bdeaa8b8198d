"""The step of parsing that only a table's run has."""

from collections.abc import Collection, Iterable

import tensorflow as tf

from keras_dcnlg.rules.cells import Table
from keras_dcnlg.rules.cells_tf import CellReader
from keras_dcnlg.rules.columns import column_key
from keras_dcnlg.rules.columns_tf import column_keys
from keras_dcnlg.tensors.ops import string_table
from keras_dcnlg.text.lines import Lines

NOTHING_TO_SAY = (
    "the row has nothing to say: each cell means unknown, or is in a column that training lacked. Add a value."
)


class CellFilter:
    """Turns a table's cells into facts, and drops the columns that are not `sayable`."""

    def __init__(self, table: Table, sayable: Iterable[str], exact: Collection[str]) -> None:
        self._reader, self.sayable = CellReader(table, exact), set(map(column_key, sayable))
        with tf.init_scope():
            self._sayable = string_table(dict.fromkeys(sorted(self.sayable), 1), 0)
        self.tables = [*self._reader.tables, self._sayable]

    def __call__(self, lines: Lines) -> Lines:
        parts, origin = self._reader(lines.parts)
        lines = Lines(parts, tf.gather(lines.rows, origin), tf.gather(lines.numbers, origin), lines.error)
        lines = lines.only(self._sayable.lookup(column_keys(parts[:, 1])) > 0)
        return lines.failing(lines.count(tf.ones_like(lines.rows)) == 0, NOTHING_TO_SAY)

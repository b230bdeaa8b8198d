"""The step of parsing that only a table's run has."""

from collections.abc import Collection, Iterable

import tensorflow as tf

from keras_dcnlg.rules.cells import Table
from keras_dcnlg.rules.cells_tf import CellReader
from keras_dcnlg.rules.columns import column_key
from keras_dcnlg.rules.columns_tf import column_keys
from keras_dcnlg.rules.derived_tf import with_derived
from keras_dcnlg.tensors.ops import is_one_of, string_table
from keras_dcnlg.text.lines import Lines

NOTHING_TO_SAY = (
    "the row has nothing to say: each cell means unknown, or is in a column that training lacked. Add a value."
)


class CellFilter:
    """Turns a table's cells into facts, and adds the derived ones.

    Args:
        table: The run's table.
        sayable: The relations that are kept.
        exact: Those whose values keep their spelling.
        only: If any are given, the other columns count as empty, but for what these are worked out from.
    """

    def __init__(self, table: Table, sayable: Iterable[str], exact: Collection[str], only: Collection[str]) -> None:
        self._table, self._reader, self.sayable = table, CellReader(table, exact), set(map(column_key, sayable))
        self._read = sorted({column_key(source) for name in only for source in table.sources(name)})
        kept = self.sayable - (set(self._read) - set(map(column_key, only)))
        with tf.init_scope():
            self._kept = string_table(dict.fromkeys(sorted(kept), 1), 0)
        self.tables = [*self._reader.tables, self._kept]

    def __call__(self, lines: Lines) -> Lines:
        parts, origin = self._reader(lines.parts)
        lines = Lines(parts, tf.gather(lines.rows, origin), tf.gather(lines.numbers, origin), lines.error)
        if self._read:
            lines = lines.only(is_one_of(column_keys(parts[:, 1]), self._read))
        if self._table.derived:
            parts, rows = with_derived(self._table, lines.parts, lines.rows, tf.size(lines.error))
            lines = Lines(parts, rows, 0 * rows, lines.error)  # No later error names a line.
        lines = lines.only(self._kept.lookup(column_keys(lines.parts[:, 1])) > 0)
        return lines.failing(lines.count(tf.ones_like(lines.rows)) == 0, NOTHING_TO_SAY)

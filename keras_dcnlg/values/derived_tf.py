"""`derived.py`, and the `Row` of `cells.py`, in the graph."""

from functools import reduce

import tensorflow as tf

from keras_dcnlg.tensors.ops import is_one_of
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.dates_tf import Dates, read_dates
from keras_dcnlg.values.derived import UNDEFINED, Derived, Groups
from keras_dcnlg.values.expressions import parse_test
from keras_dcnlg.values.expressions_tf import as_cells, evaluate, holds
from keras_dcnlg.values.quantities_tf import Decimals, read_quantities


class Rows:
    """A batch's cells by their relations, with the roles and the derived values that `Table.row` adds.

    Args:
        table: The run's table.
        parts: `[facts, 3]` strings.
        rows: `[facts]`: the row of each.
        count: The number of rows.
    """

    def __init__(self, table: Table, parts: tf.Tensor, rows: tf.Tensor, count: tf.Tensor) -> None:
        self.table, self._parts, self._rows, self._count = table, parts, rows, count
        self._cells, self._numbers = dict[str, tf.Tensor](), dict[str, Decimals]()
        self.is_swapped = tf.zeros([count], tf.bool)
        if groups := table.groups:
            self.is_swapped = holds(parse_test(groups.test), self)
            swapped = {role: column for column, role in groups.roles(True).items()}
            for column, role in groups.roles(False).items():
                self._cells[role] = tf.where(self.is_swapped, self.text(swapped[role]), self.text(column))
        for name, derived in table.derived.items():
            self._cells[name] = self._value(derived)

    def first(self, is_wanted: tf.Tensor, part: int) -> tf.Tensor:
        """Return `[batch]`: one part of each row's first fact that is wanted, or ""."""
        size = tf.size(self._rows)
        places = tf.math.unsorted_segment_min(tf.where(is_wanted, tf.range(size), size), self._rows, self._count)
        return tf.gather(tf.concat([self._parts[:, part], [""]], 0), tf.minimum(places, size))

    def text(self, name: str) -> tf.Tensor:
        if name not in self._cells:
            self._cells[name] = self.first(self._parts[:, 1] == name, 2)
        return self._cells[name]

    def number(self, name: str) -> Decimals:
        if name not in self._numbers:
            column = self.table.column(name)
            number, _, currency, unit = read_quantities(self.text(name), column.decimal_sign == ",")
            usual = ["", *column.units]
            self._numbers[name] = number.only_where(is_one_of(currency, usual) & is_one_of(unit, usual))
        return self._numbers[name]

    def date(self, name: str) -> Dates:
        return read_dates(self.text(name), self.table.column(name).date_order, self.table.language)

    def _value(self, derived: Derived) -> tf.Tensor:
        trees = derived.trees
        found = as_cells(evaluate(trees[0], self)) if derived.expression else tf.fill([self._count], "")
        for case, tests in reversed(derived.cases.items()):
            found = tf.where(reduce(tf.logical_and, (holds(parse_test(test), self) for test in tests)), case, found)
        if not derived.expression and derived.wordings is None:
            return found
        is_due = reduce(tf.logical_and, (self.text(name) != "" for name in derived.slots))
        for name in () if derived.is_optional else derived.dependents:
            is_due |= self.text(name) != ""
        return tf.where((found == "") & is_due, UNDEFINED, found)


def with_derived(table: Table, parts: tf.Tensor, rows: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return what `Table.facts` makes of `[facts, 3]` strings in these `rows`: the facts, and the row of each."""
    cells, (subjects, relations, values) = Rows(table, parts, rows, count), tf.unstack(parts, 3, axis=1)
    if table.groups:
        relations = renamed(relations, tf.gather(cells.is_swapped, rows), table.groups, to_roles=True)
    subject = cells.first(subjects != "", 0)
    added = [tf.stack([subject, tf.fill([count], name), cells.text(name)], axis=1) for name in table.derived]
    parts = tf.concat([tf.stack([subjects, relations, values], axis=1), *added], axis=0)
    rows = tf.concat([rows, *[tf.range(count)] * len(added)], axis=0)
    kept = tf.where((parts[:, 0] != "") & (parts[:, 2] != ""))[:, 0]
    kept = tf.gather(kept, tf.argsort(tf.gather(rows, kept), stable=True))
    return tf.gather(parts, kept), tf.gather(rows, kept)


def renamed(relations: tf.Tensor, is_swapped: tf.Tensor, groups: Groups, to_roles: bool) -> tf.Tensor:
    """Replace each grouped column with its role in that row; or each role with its column."""
    result = relations
    for swapped in (False, True):
        for column, role in groups.roles(swapped).items():
            old, new = (column, role) if to_roles else (role, column)
            result = tf.where((relations == old) & (is_swapped == swapped), new, result)
    return result

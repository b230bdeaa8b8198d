"""`derived.py`, and the `Row` of `cells.py`, in the graph."""

from functools import reduce

import tensorflow as tf

from keras_dcnlg.values.cells import NEW_COLUMN, Table
from keras_dcnlg.values.dates_tf import Dates, read_dates
from keras_dcnlg.values.derived import NEUTRAL, UNDEFINED, Derived
from keras_dcnlg.values.expressions import parse_test, parse_value
from keras_dcnlg.values.expressions_tf import holds, number_of, text_of
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.number_formats_tf import write_numbers
from keras_dcnlg.values.quantities_tf import Decimals, Quantities, read_quantities


class Rows:
    """A batch's cells by their relations, with the roles and the derived values that `Table.row` adds.

    Args:
        table: The run's table.
        parts: `[facts, 3]` strings.
        rows: `[facts]`: the row of each.
        count: The number of rows.
    """

    def __init__(self, table: Table, parts: tf.Tensor, rows: tf.Tensor, count: tf.Tensor) -> None:
        self._table, self._parts, self._rows, self._count = table, parts, rows, count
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
            column = self._table.columns.get(name, NEW_COLUMN)
            number, _, *units = read_quantities(self.text(name), column.decimal_sign == ",")
            are_usual = tf.reduce_any(tf.stack(units, axis=-1)[..., None] == ["", *column.units], axis=-1)
            self._numbers[name] = number._replace(is_defined=number.is_defined & tf.reduce_all(are_usual, axis=-1))
        return self._numbers[name]

    def date(self, name: str) -> Dates:
        return read_dates(self.text(name), self._table.columns.get(name, NEW_COLUMN).date_order, self._table.language)

    def is_date(self, name: str) -> bool:
        return self._table.columns.get(name, NEW_COLUMN).kind == "date"

    def _value(self, derived: Derived) -> tf.Tensor:
        found = tf.fill([self._count], "")
        if not derived.expression:
            for case, tests in reversed(derived.cases.items()):
                found = tf.where(reduce(tf.logical_and, (holds(parse_test(one), self) for one in tests)), case, found)
            if derived.wordings is None:
                return found
        elif (tree := parse_value(derived.expression)).gives_words:
            found = text_of(tree, self)
        else:
            number = number_of(tree, self)
            quantities = Quantities(number, 0 * number.exponent, found, found)
            found = write_numbers(quantities, tf.zeros([self._count], tf.int32), [NumberFormat()], NEUTRAL)
        is_due = reduce(tf.logical_and, (self.text(name) != "" for name in derived.slots))
        for name in () if derived.is_optional else derived.dependents:
            is_due |= self.text(name) != ""
        return tf.where((found == "") & is_due, UNDEFINED, found)


def with_derived(table: Table, parts: tf.Tensor, rows: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return what `Table.facts` makes of `[facts, 3]` strings in these `rows`: the facts, and the row of each."""
    cells, (subjects, relations, values) = Rows(table, parts, rows, count), tf.unstack(parts, 3, axis=1)
    if table.groups:
        is_swapped, given = tf.gather(cells.is_swapped, rows), relations
        for (column, role), other in zip(
            *(sorted(table.groups.roles(one).items()) for one in (False, True)), strict=True
        ):
            relations = tf.where(given == column, tf.where(is_swapped, other[1], role), relations)
    subject = cells.first(subjects != "", 0)
    added = [tf.stack([subject, tf.fill([count], name), cells.text(name)], axis=1) for name in table.derived]
    parts = tf.concat([tf.stack([subjects, relations, values], axis=1), *added], axis=0)
    rows = tf.concat([rows, *[tf.range(count)] * len(added)], axis=0)
    kept = tf.where((parts[:, 0] != "") & (parts[:, 2] != ""))[:, 0]
    kept = tf.gather(kept, tf.argsort(tf.gather(rows, kept), stable=True))
    return tf.gather(parts, kept), tf.gather(rows, kept)

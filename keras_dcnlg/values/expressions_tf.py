"""`expressions.py` in the graph, for all the rows of a batch at once."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import tensorflow as tf

from keras_dcnlg.values.expressions import COMPARISONS, NEUTRAL, Node, compared_as
from keras_dcnlg.values.functions import FUNCTIONS, ValueKind
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.number_formats_tf import write_numbers
from keras_dcnlg.values.quantities_tf import Decimals, Quantities, constants, read_quantities

if TYPE_CHECKING:
    from keras_dcnlg.values.derived_tf import Rows


class Texts(NamedTuple):
    """`functions.Text` for a tensor of strings."""

    strings: tf.Tensor

    @property
    def is_defined(self) -> tf.Tensor:
        return self.strings != ""

    def only_where(self, is_defined: tf.Tensor) -> "Texts":
        return Texts(tf.where(is_defined, self.strings, ""))

    def part(self, pattern: str) -> "Texts":
        parts = tf.strings.regex_replace(self.strings, f"^(?:{pattern})$", r"\1")
        return Texts(parts).only_where(tf.strings.regex_full_match(self.strings, pattern))

    def number(self) -> Decimals:
        return read_quantities(self.strings).number


def evaluate(node: Node, rows: "Rows", kind: ValueKind = "number") -> Any:
    """Return an expression's values as `Decimals`, `Dates` or `Texts`. A lone cell is read as `kind`."""
    if node.kind in FUNCTIONS:
        function = FUNCTIONS[node.kind]
        arguments = [evaluate(given, rows, taken) for given, taken in zip(node.arguments, function.takes, strict=True)]
        result = (function.in_graph or function.compute)(*arguments)
        for argument in arguments:
            result = result.only_where(argument.is_defined)
        return result
    if kind == "text":
        return Texts(rows.text(node.text) if node.kind == "slot" else tf.constant([node.text]))
    if node.kind == "slot":
        return rows.date(node.text) if kind == "date" else rows.number(node.text)
    return constants([Decimal(node.text)])


def as_cells(values: Decimals | Texts) -> tf.Tensor:
    """Return the `as_cell` of each value."""
    if isinstance(values, Texts):
        return values.strings
    no_unit, first_format = tf.zeros_like(values.mantissa, tf.string), tf.zeros_like(values.mantissa, tf.int32)
    quantities = Quantities(values, tf.zeros_like(values.mantissa), no_unit, no_unit)
    return write_numbers(quantities, first_format, [NumberFormat()], NEUTRAL)


def holds(test: Node, rows: "Rows") -> tf.Tensor:
    """Return `[batch]`: whether a condition holds."""
    if test.kind in ("empty", "filled"):
        return (rows.text(test.arguments[0].text) != "") == (test.kind == "filled")
    compare, kind = COMPARISONS[test.kind], compared_as(test, rows.table)
    left, right = (evaluate(side, rows, kind) for side in test.arguments)
    if kind == "text":
        left, right = (tf.strings.lower(as_cells(side), encoding="utf-8") for side in (left, right))
        return (left != "") & (right != "") & compare(left, right)
    difference = right.until(left, "days") if kind == "date" else left - right
    return difference.is_defined & compare(difference.mantissa, 0)

"""`expressions.py` in the graph, for all the rows of a batch at once."""

from decimal import Decimal
from typing import Protocol

import tensorflow as tf

from keras_dcnlg.values.dates_tf import Dates, time_between
from keras_dcnlg.values.expressions import COMPARISONS, DURATIONS, PARTS, Node, compared_as
from keras_dcnlg.values.number_formats_tf import constants
from keras_dcnlg.values.quantities_tf import Decimals, add, decimals, divide, multiply, negated, read_quantities

_ARITHMETIC = {
    "+": add,
    "-": lambda first, second: add(first, negated(second)),
    "*": multiply,
    "/": divide,
    "abs": lambda number: number._replace(mantissa=tf.abs(number.mantissa)),
}


class Rows(Protocol):
    """The `[batch]` cells of each column, read as text, as numbers or as dates."""

    def text(self, name: str) -> tf.Tensor: ...
    def number(self, name: str) -> Decimals: ...
    def date(self, name: str) -> Dates: ...
    def is_date(self, name: str) -> bool: ...


def text_of(node: Node, rows: Rows) -> tf.Tensor:
    """Return a slot's cells, a part of each, or a string."""
    if node.kind in PARTS:
        cells, pattern = rows.text(node.arguments[0].text), PARTS[node.kind]
        parts = tf.strings.regex_replace(cells, f"^{pattern}$", r"\1")
        return tf.where(tf.strings.regex_full_match(cells, pattern), parts, "")
    return rows.text(node.text) if node.kind == "slot" else tf.constant([node.text])


def number_of(node: Node, rows: Rows) -> Decimals:
    if node.kind == "slot":
        return rows.number(node.text)
    if node.kind == "constant":
        return constants([Decimal(node.text)])
    if node.kind in PARTS:
        return read_quantities(text_of(node, rows)).number
    if node.kind in DURATIONS:
        start, end = (rows.date(argument.text) for argument in node.arguments)
        time, is_defined = time_between(start, end, node.kind)
        return decimals(time, 0, is_defined)
    return _ARITHMETIC[node.kind](*(number_of(argument, rows) for argument in node.arguments))  # type: ignore[operator]


def holds(test: Node, rows: Rows) -> tf.Tensor:
    if test.kind in ("empty", "filled"):
        return (rows.text(test.arguments[0].text) != "") == (test.kind == "filled")
    compare, how = COMPARISONS[test.kind], compared_as(test, rows.is_date)
    if how == "words":
        first, second = (tf.strings.lower(text_of(side, rows), encoding="utf-8") for side in test.arguments)
        return (first != "") & (second != "") & compare(first, second)
    difference = number_of(Node("days", test.arguments[::-1]) if how == "dates" else Node("-", test.arguments), rows)
    return difference.is_defined & compare(difference.mantissa, 0)

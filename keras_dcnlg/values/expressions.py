"""Parse and evaluate derived values and conditions, such as `{won} - {lost}` and `{margin} > 1`.

An expression is parsed into a tree, and never run as code.
"""

import ast
import operator
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, localcontext
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.functions import FUNCTIONS, Text, ValueKind
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.quantities import ARITHMETIC, Quantity

if TYPE_CHECKING:
    from keras_dcnlg.values.cells import Row, Table

SLOT = re.compile(r"\{([^{}]*)\}")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
DATE_CONSTANT = r"\d{4}-\d\d-\d\d"  # In a pattern's condition, it is read as a column of that name.
MAX_CHARACTERS = 1000  # Of an expression, which bounds the depth of its tree.
NEUTRAL = Language()
_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Lt: "<", ast.LtE: "<="}
_OPERATORS |= {ast.Eq: "=", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}


class Node(NamedTuple):
    """An operator or a function with its arguments; or a `slot`, a `constant` or a `string`, with its `text`."""

    kind: str
    arguments: tuple["Node", ...] = ()
    text: str = ""

    def walk(self) -> Iterator["Node"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    @property
    def slots(self) -> list[str]:
        """The names of the columns and values that it reads."""
        return list(dict.fromkeys(node.text for node in self.walk() if node.kind == "slot"))

    @property
    def gives_words(self) -> bool:
        return FUNCTIONS[self.kind].gives == "text" if self.kind in FUNCTIONS else self.kind == "string"

    @property
    def is_difference(self) -> bool:
        """Whether swapping its two arguments only turns its sign, as with `{a} - {b}` and `days({a}, {b})`."""
        return self.kind in FUNCTIONS and FUNCTIONS[self.kind].symmetry == "antisymmetric"


def can_be_slot(name: str) -> bool:
    """Return whether an expression can name this column."""
    return bool(SLOT.fullmatch(f"{{{name}}}"))


@lru_cache(10_000)
def parse_value(text: str) -> Node:
    """Return the tree of a derived value. Raises `ValueError`, with the cause, if it is none."""
    if (node := _parse(text)).kind in COMPARISONS or not node.slots:
        raise ValueError('should work a value out from columns, as "{home goals} - {away goals}" does')
    return node


@lru_cache(10_000)
def parse_test(text: str) -> Node:
    """Return the tree of a condition. Raises `ValueError`, with the cause, if it is none."""
    if found := re.fullmatch(rf"\s*{SLOT.pattern}\s+is\s+(empty|filled)\s*", text):
        return Node(found[2], (Node("slot", text=found[1].strip()),))
    if (node := _parse(text)).kind not in COMPARISONS or not node.slots:
        raise ValueError('should compare a column, as "{margin} > 1" does, or be like "{price} is empty"')
    return node


def _parse(text: str) -> Node:
    """Rewrite `{a} = {b}` as `_0 == _1`, and let Python's parser read that."""
    names: list[str] = []

    def as_python(found: re.Match[str]) -> str:
        if found[1] is not None:
            names.append(found[1].strip())
            return f" _{len(names) - 1} "
        return "==" if found[0] == "=" else found[0]

    source = re.sub(rf"""{SLOT.pattern}|"[^"]*"|'[^']*'|[<>!=]?=""", as_python, text).strip()
    try:
        tree = ast.parse(source if len(text) <= MAX_CHARACTERS else "", mode="eval").body
        return _node(tree, source, names, is_outermost=True)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("cannot be read. Put each column in {braces}, and close each bracket") from None


def _node(tree: ast.expr, source: str, names: list[str], is_outermost: bool = False) -> Node:
    def operands(*trees: ast.expr, may_be_words: bool = False) -> tuple[Node, ...]:
        nodes = tuple(_node(operand, source, names) for operand in trees)
        if not may_be_words and any(node.gives_words for node in nodes):
            raise ValueError("does arithmetic with words. Only = and != compare words")
        return nodes

    match tree:
        case ast.Name(id=name) if re.fullmatch(r"_\d+", name) and int(name[1:]) < len(names):
            return Node("slot", text=names[int(name[1:])])
        case ast.Constant(value=str(words)):
            return Node("string", text=words)
        case ast.Constant() if re.fullmatch(r"\d*\.?\d+", digits := ast.get_source_segment(source, tree) or ""):
            return Node("constant", text=digits)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return Node("-", (Node("constant", text="0"), *operands(operand)))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return Node(_OPERATORS[type(sign)], operands(left, right))
        case ast.Compare(left=left, ops=[test], comparators=[right]) if is_outermost and type(test) in _OPERATORS:
            kind = _OPERATORS[type(test)]
            return Node(kind, operands(left, right, may_be_words=kind in ("=", "!=")))
        case ast.Call(func=ast.Name(id=name), args=given, keywords=[]) if name in FUNCTIONS:
            nodes, takes = operands(*given), FUNCTIONS[name].takes
            if len(nodes) == len(takes):
                if any(node.kind != "slot" and taken != "number" for node, taken in zip(nodes, takes, strict=True)):
                    raise ValueError(f"gives {name}() something that is no column")
                return Node(name, nodes)
    part = re.sub(
        r"_(\d+)", lambda found: f"{{{names[int(found[1]) % len(names)]}}}" if names else found[0], ast.unparse(tree)
    )
    functions = ", ".join(filter(str.isidentifier, FUNCTIONS))
    raise ValueError(f"has '{part}'. It may have {{columns}}, numbers, + - * /, and the functions {functions}")


def evaluate(node: Node, row: "Row", kind: ValueKind = "number") -> Any:
    """Return an expression's value for a row, or `None` if it is undefined. A lone cell is read as `kind`."""
    if node.kind in FUNCTIONS:
        function = FUNCTIONS[node.kind]
        arguments = [evaluate(given, row, taken) for given, taken in zip(node.arguments, function.takes, strict=True)]
        with localcontext(ARITHMETIC), suppress(ArithmeticError):
            return None if None in arguments else function.compute(*arguments)
        return None
    if kind == "text":
        return Text(row.text(node.text) if node.kind == "slot" else node.text) or None
    if node.kind == "slot":
        return row.date(node.text) if kind == "date" else row.number(node.text)
    return ARITHMETIC.plus(Decimal(node.text))


def as_cell(value: Decimal | str | None) -> str:
    """Return a result of `evaluate` as a cell: a number in plain digits, and "" for one that is undefined."""
    if isinstance(value, Decimal):
        value = NumberFormat().write(Quantity(value), NEUTRAL)
    return str(value or "")


def holds(test: Node, row: "Row") -> bool:
    """Return whether a condition holds. One that lacks a cell or a number to compare does not."""
    if test.kind in ("empty", "filled"):
        return bool(row.text(test.arguments[0].text)) == (test.kind == "filled")
    kind = compared_as(test, row.table)
    left, right = (evaluate(side, row, kind) for side in test.arguments)
    if kind == "text":
        left, right = (as_cell(side).lower() or None for side in (left, right))
    elif kind == "date" and left and right:
        left, right = right.until(left, "days"), 0
    return left is not None and right is not None and bool(COMPARISONS[test.kind](left, right))


def compared_as(test: Node, table: "Table") -> ValueKind:
    """Return the kind of the two sides of a comparison."""
    if any(side.gives_words for side in test.arguments):
        return "text"
    are_dates = all(side.kind == "slot" and table.column(side.text).kind == "date" for side in test.arguments)
    return "date" if are_dates else "number"

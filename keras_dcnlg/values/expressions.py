"""Derived values and conditions, such as `{won} - {lost}` and `{margin} > 1`. They are parsed, never run."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, Protocol

import regex

from keras_dcnlg.values.dates import Date, time_between
from keras_dcnlg.values.quantities import ARITHMETIC, read_quantity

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
DURATIONS = ("days", "months", "years")
# Patterns that both `regex` and TensorFlow's RE2 read alike. The first group is the part of a cell that each picks.
_NUMBER = r"[0-9]+(?:[.,][0-9]+)*"
PARTS = {
    "number": rf"(?s)(?:[^0-9]*? )??(-?{_NUMBER})(?:[^0-9].*)?",
    "second_number": rf"(?s)[^0-9]*{_NUMBER}[^0-9.,][^0-9]*({_NUMBER})(?:[^0-9].*)?",
    "words": rf"(?s)[^0-9]*{_NUMBER} +(\pL[^0-9]*)",
    "last_word": r"(?s).* (\pL+)",
    "text": r"(?s)(.+)",
}
_FUNCTIONS = {"abs": 1, "change": 2} | dict.fromkeys(DURATIONS, 2) | dict.fromkeys(PARTS, 1)  # And their arguments.
_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Lt: "<", ast.LtE: "<="}
_OPERATORS |= {ast.Eq: "=", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_ARITHMETIC = {"+": ARITHMETIC.add, "-": ARITHMETIC.subtract, "*": ARITHMETIC.multiply, "/": ARITHMETIC.divide}
LONGEST = 1000  # In characters.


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
        return self.kind in ("words", "last_word", "text", "string")


class Row(Protocol):
    """A row's cells by their columns, read as text, as numbers or as dates."""

    def text(self, name: str) -> str: ...
    def number(self, name: str) -> Decimal | None: ...
    def date(self, name: str) -> Date | None: ...
    def is_date(self, name: str) -> bool: ...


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
    names: list[str] = []

    def hidden(found: re.Match[str]) -> str:
        if found[1] is not None:
            names.append(found[1].strip())
            return f" _{len(names) - 1} "
        return "==" if found[0] == "=" else found[0]

    source = re.sub(rf"""{SLOT.pattern}|"[^"]*"|'[^']*'|[<>!=]?=""", hidden, text).strip()
    try:
        tree = ast.parse(source if len(text) <= LONGEST else "", mode="eval").body
        return _node(tree, source, names, is_outermost=True)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("cannot be read. Put each column in {braces}, and close each bracket") from None


def _node(tree: ast.expr, source: str, names: list[str], is_outermost: bool = False) -> Node:
    def inner(*trees: ast.expr, may_be_words: bool = False) -> tuple[Node, ...]:
        nodes = tuple(_node(one, source, names) for one in trees)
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
            return Node("-", (Node("constant", text="0"), *inner(operand)))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return Node(_OPERATORS[type(sign)], inner(left, right))
        case ast.Compare(left=left, ops=[test], comparators=[right]) if is_outermost and type(test) in _OPERATORS:
            kind = _OPERATORS[type(test)]
            return Node(kind, inner(left, right, may_be_words=kind in ("=", "!=")))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if _FUNCTIONS.get(name) == len(arguments):
            nodes = inner(*arguments)
            if name == "change":
                return Node("/", (Node("-", nodes[::-1]), Node("abs", nodes[:1])))
            if name != "abs" and any(node.kind != "slot" for node in nodes):
                raise ValueError(f"gives {name}() something that is no column")
            return Node(name, nodes)
    part = re.sub(
        r"_(\d+)", lambda found: f"{{{names[int(found[1]) % len(names)]}}}" if names else found[0], ast.unparse(tree)
    )
    raise ValueError(
        f"has '{part}'. It may have {{columns}}, numbers, + - * /, and the functions {', '.join(_FUNCTIONS)}"
    )


def text_of(node: Node, row: Row) -> str:
    """Return a slot's cell, a part of it, or a string."""
    if node.kind in PARTS:
        found = regex.fullmatch(PARTS[node.kind], row.text(node.arguments[0].text))
        return found[1] if found else ""
    return row.text(node.text) if node.kind == "slot" else node.text


def number_of(node: Node, row: Row) -> Decimal | None:
    """Return an expression's value, or `None` if a cell is no number or it divides by zero."""
    if node.kind == "slot":
        return row.number(node.text)
    if node.kind == "constant":
        return ARITHMETIC.plus(Decimal(node.text))
    if node.kind in PARTS:
        return quantity.number if (quantity := read_quantity(text_of(node, row))) else None
    if node.kind in DURATIONS:
        start, end = (row.date(argument.text) for argument in node.arguments)
        return None if not (start and end) or (time := time_between(start, end, node.kind)) is None else Decimal(time)
    numbers = [number for argument in node.arguments if (number := number_of(argument, row)) is not None]
    if len(numbers) < len(node.arguments) or (node.kind == "/" and not numbers[1]):
        return None
    return abs(numbers[0]) if node.kind == "abs" else _ARITHMETIC[node.kind](*numbers)


def holds(test: Node, row: Row) -> bool:
    """Return whether a condition holds. One that lacks a cell or a number to compare does not."""
    if test.kind in ("empty", "filled"):
        return bool(row.text(test.arguments[0].text)) == (test.kind == "filled")
    compare, how = COMPARISONS[test.kind], compared_as(test, row.is_date)
    if how == "words":
        first, second = (text_of(side, row).lower() for side in test.arguments)
        return bool(first and second) and bool(compare(first, second))
    if how == "dates":
        days = number_of(Node("days", test.arguments[::-1]), row)
        return days is not None and bool(compare(days, 0))
    left, right = (number_of(side, row) for side in test.arguments)
    return left is not None and right is not None and bool(compare(left, right))


def compared_as(test: Node, is_date: Callable[[str], bool]) -> str:
    """Return whether a comparison is of `words`, of `dates` or of `numbers`."""
    if any(side.gives_words for side in test.arguments):
        return "words"
    return "dates" if all(side.kind == "slot" and is_date(side.text) for side in test.arguments) else "numbers"

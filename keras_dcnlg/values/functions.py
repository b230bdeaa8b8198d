"""The operators and functions of expressions. Each is defined once, for Python, the graph and the learner.

One definition is enough because an argument has the same operators and methods wherever it is used:

| Kind | In Python | In the graph, for a whole batch | Has |
|---|---|---|---|
| number | `Decimal` | `quantities_tf.Decimals` | `+ - * /` and `abs`, also with an `int` |
| date | `dates.Date` | `dates_tf.Dates` | `until(end, unit)` |
| text | `Text` | `expressions_tf.Texts` | `part(pattern)`, `number()` |
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import regex

from keras_dcnlg.values.quantities import read_quantity

ValueKind = Literal["number", "date", "text"]


class Text(str):
    """A cell as a function's argument."""

    def part(self, pattern: str) -> "Text":
        """Return the first group of a pattern that matches the whole text, or ""."""
        return Text(found[1] if (found := regex.fullmatch(pattern, self)) else "")

    def number(self) -> Decimal | None:
        """Return the number that the text spells, if it is one."""
        return quantity.number if (quantity := read_quantity(self)) else None


@dataclass(frozen=True)
class Function:
    """A kind of derived value. It is undefined for a row that lacks an argument, or where it divides by zero.

    Attributes:
        name: What an expression calls it.
        compute: Works it out. Numbers have `+ - * /` and `abs`, and constants must be of type `int`.
        takes: The kind of each argument: `"number"`, `"date"` or `"text"`. A date or a text must be a column.
        gives: `"number"` or `"text"`.
        in_graph: Works it out on tensors, if `compute` needs more than the operators and methods that both have.
        proposed_as: If given, training tries it on the columns, and names what it finds so: `"{} plus {}"`.
        symmetry: `"symmetric"` if swapping two arguments changes nothing, `"antisymmetric"` if it turns the sign.
        factors: The multiples of it that training looks for in the texts. 100 finds a percentage.
    """

    name: str
    compute: Callable[..., Any]
    takes: tuple[ValueKind, ...] = ("number", "number")
    gives: Literal["number", "text"] = "number"
    in_graph: Callable[..., Any] | None = None
    proposed_as: str = ""
    symmetry: Literal["", "symmetric", "antisymmetric"] = ""
    factors: tuple[int, ...] = (1,)


def _duration(unit: str) -> Function:
    return Function(
        unit,
        lambda start, end: start.until(end, unit),
        takes=("date", "date"),
        proposed_as=unit + " from {} to {}",
        symmetry="antisymmetric",
    )


def _part_of_cell(name: str, gives: Literal["number", "text"], pattern: str) -> Function:
    def compute(cell: Text) -> Text | Decimal | None:
        return cell.part(pattern) if gives == "text" else cell.part(pattern).number()

    return Function(name, compute, ("text",), gives, proposed_as=name.replace("_", " ") + " in {}")


_NUMBER = r"[0-9]+(?:[.,][0-9]+)*"
# Where two explain the texts equally well, the learner takes the earlier.
_BUILT_IN = (
    Function("-", operator.sub, proposed_as="{} minus {}", symmetry="antisymmetric"),
    Function("+", operator.add, proposed_as="{} plus {}", symmetry="symmetric"),
    Function("*", operator.mul),
    Function("/", operator.truediv, proposed_as="{} over {}", factors=(1, 100)),
    Function("abs", abs, takes=("number",)),
    Function("change", lambda old, new: (new - old) / abs(old), proposed_as="change from {} to {}", factors=(100,)),
    *map(_duration, ("days", "months", "years")),
    _part_of_cell("number", "number", rf"(?s)(?:[^0-9]*? )??(-?{_NUMBER})(?:[^0-9].*)?"),
    _part_of_cell("second_number", "number", rf"(?s)[^0-9]*{_NUMBER}[^0-9.,][^0-9]*({_NUMBER})(?:[^0-9].*)?"),
    _part_of_cell("words", "text", rf"(?s)[^0-9]*{_NUMBER} +(\pL[^0-9]*)"),
    _part_of_cell("last_word", "text", r"(?s).* (\pL+)"),
    Function("text", lambda cell: cell, takes=("text",), gives="text"),
)
FUNCTIONS = {function.name: function for function in _BUILT_IN}
_RESERVED = {*FUNCTIONS, "slot", "constant", "string", "empty", "filled"}  # The kinds of `expressions.Node`.


def register_function(function: Function) -> None:
    """Let expressions call a function. Do this before you train, and before you load a run that uses it.

    Raises:
        ValueError: Its name is built in or is no identifier, or its arguments do not suit its other fields.
    """
    name, takes = function.name, function.takes
    if name in _RESERVED or not name.isidentifier():
        raise ValueError(f"a function's name must be an identifier that is not built in. Received: {name!r}.")
    if function.symmetry and (len(takes) != 2 or takes[0] != takes[1]):
        raise ValueError(f"{name}() has a symmetry, so it must take two arguments of one kind. It takes {takes}.")
    reads_a_cell = takes == ("text",)
    is_calculation = function.gives == "number" and "text" not in takes and len(takes) in (1, 2)
    if function.proposed_as and not (reads_a_cell or is_calculation):
        raise ValueError(
            f"{name}() has `proposed_as`, so it must take one text, or else give a number from one or two numbers or "
            f"dates. It takes {takes}."
        )
    FUNCTIONS[name] = function

"""The facts that follow from a row's cells: derived values, conditions, and the roles of grouped columns."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import BaseModel

from keras_dcnlg.errors import InputError
from keras_dcnlg.values.expressions import Node, as_cell, evaluate, holds, parse_test, parse_value

if TYPE_CHECKING:
    from keras_dcnlg.values.cells import Row

UNDEFINED = "(undefined)"  # Stands for a value that cannot be worked out for a row. No text says it.


class Derived(BaseModel, frozen=True):
    """A value that is worked out by an `expression`; or else the name of the first of the `cases` that holds.

    Attributes:
        cases: By its name, the conditions of each case.
        wordings: For a learnt condition, the words that say each case. It has only the cases that training showed,
            and a row that is none of them makes it `UNDEFINED`.
        dependents: The relations that texts say in one sentence with it. A model cannot say those without it.
        is_optional: Whether a row that lacks one of its cells simply has no such fact. If not, it is `UNDEFINED` in
            a row that has any of the `dependents`, as training never showed how to say those alone.
        is_required: Whether a text must have a learnt condition's words. It must if they may say a number's sign.
    """

    expression: str = ""
    cases: dict[str, list[str]] = {}
    wordings: dict[str, list[str]] | None = None
    dependents: list[str] = []
    is_optional: bool = True
    is_required: bool = True

    @property
    def trees(self) -> list[Node]:
        """The parsed `expression`, or else all the conditions. Raises `InputError` if they call an unknown function."""
        tests = [test for tests in self.cases.values() for test in tests]
        try:
            return [parse_value(self.expression)] if self.expression else list(map(parse_test, tests))
        except ValueError as error:
            raise InputError(f"a derived value of the run {error}. Register your own function first.") from None

    @property
    def slots(self) -> list[str]:
        """The relations that it reads."""
        return list(dict.fromkeys(slot for tree in self.trees for slot in tree.slots))

    def value(self, row: "Row") -> str:
        """Return its value for a row, or "" if the row has no such fact."""
        if self.expression:
            if found := as_cell(evaluate(self.trees[0], row)):
                return found
        else:
            for case, tests in self.cases.items():
                if all(holds(parse_test(test), row) for test in tests):
                    return case
            if self.wordings is None:
                return ""
        is_due = all(map(row.text, self.slots)) or (not self.is_optional and any(map(row.text, self.dependents)))
        return UNDEFINED if is_due else ""


class Groups(BaseModel, frozen=True):
    """Two sets of matching columns, such as those of the home and the away team, which a comparison puts in order.

    A model sees each column under its role, as "higher team", since it learns nothing from the numbers themselves.

    Attributes:
        pairs: By what they hold, such as "team", the first group's column and the second's.
        by: The key of the pair that is compared.
        higher_first, lower_first: The words that stand between the two names only in that order, as "beat" does.
    """

    pairs: dict[str, tuple[str, str]]
    by: str
    named_by: str  # The key of the pair whose values name the groups.
    higher_first: list[str] = []
    lower_first: list[str] = []

    @property
    def test(self) -> str:
        """The condition under which the second group is the higher."""
        first, second = self.pairs[self.by]
        return f"{{{first}}} < {{{second}}}"

    @property
    def swapped_fact(self) -> tuple[str, str]:
        """The relation and the value of the fact that a row has when `test` holds."""
        first, second = self.pairs[self.by]
        return f"{first} against {second}", f"{first} < {second}"

    def is_swapped(self, row: "Row") -> bool:
        return holds(parse_test(self.test), row)

    def roles(self, is_swapped: bool) -> dict[str, str]:
        """Return the role of each column."""
        return {
            column: role
            for key, pair in self.pairs.items()
            for column, role in zip(pair[:: -1 if is_swapped else 1], role_names(key), strict=True)
        }


def role_names(key: str) -> tuple[str, str]:
    return f"higher {key}".strip(), f"lower {key}".strip()


def comparison_cases(first: str, second: str | None, signs: Iterable[str]) -> dict[str, list[str]]:
    """Return the `Derived.cases` that compare two relations, or the first with 0: `{"a < b": ["{a} < {b}"]}`."""
    other = "0" if second is None else f"{{{second}}}"
    return {f"{first} {sign} {second or 0}": [f"{{{first}}} {sign} {other}"] for sign in signs}

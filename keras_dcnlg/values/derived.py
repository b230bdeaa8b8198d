"""The facts that follow from a row's cells: derived values, conditions, and the roles of grouped columns."""

from decimal import Decimal

from pydantic import BaseModel

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.expressions import Node, Row, holds, number_of, parse_test, parse_value, text_of
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.quantities import Quantity

UNDEFINED = "(undefined)"  # The value of one that cannot be worked out for a row. No text says it.
NEUTRAL = Language()


class Derived(BaseModel, frozen=True):
    """A value that is worked out by an `expression`; or else the name of the first of the `cases` that holds.

    Attributes:
        cases: By its name, the conditions of each case.
        wordings: For a learnt condition, the words that say each case. It has only the cases that training showed,
            and a row that is none of them makes it `UNDEFINED`.
        dependents: The relations that texts say in one sentence with it. A model cannot say those without it.
        is_optional: Whether training also had such sentences for rows that lack one of its cells.
        is_required: Whether a text must have a learnt condition's words. It must if they may say a sign.
    """

    expression: str = ""
    cases: dict[str, list[str]] = {}
    wordings: dict[str, list[str]] | None = None
    dependents: list[str] = []
    is_optional: bool = True
    is_required: bool = True

    @property
    def trees(self) -> list[Node]:
        tests = (parse_test(test) for own in self.cases.values() for test in own)
        return [parse_value(self.expression)] if self.expression else list(tests)

    @property
    def slots(self) -> list[str]:
        """The relations that it reads."""
        return list(dict.fromkeys(slot for tree in self.trees for slot in tree.slots))

    def value(self, row: Row) -> str:
        """Return its value for a row, or "" if the row has no such fact."""
        if self.expression:
            tree = parse_value(self.expression)
            found = text_of(tree, row) if tree.gives_words else _plain(number_of(tree, row))
        else:
            holding = (case for case, tests in self.cases.items() if all(holds(parse_test(one), row) for one in tests))
            if (found := next(holding, "")) or self.wordings is None:
                return found
        is_due = all(map(row.text, self.slots)) or (not self.is_optional and any(map(row.text, self.dependents)))
        return found or UNDEFINED * is_due


class Groups(BaseModel, frozen=True):
    """Two sets of like columns, such as those of the home and the away team, which a comparison puts in order.

    A model sees each column under its role, as "higher team", since it learns nothing from the numbers themselves.

    Attributes:
        pairs: By what they hold, such as "team", the first group's column and the second's.
        by: The key of the pair that is compared.
        higher_first, lower_first: The words that stand between the two names only if they come in that order.
    """

    pairs: dict[str, tuple[str, str]]
    by: str
    named_by: str  # The key of the pair whose values name the groups.
    higher_first: list[str] = []
    lower_first: list[str] = []

    @property
    def test(self) -> str:
        """The condition under which the second group is the higher."""
        return "{%s} < {%s}" % self.pairs[self.by]  # noqa: UP031  An f-string would need six braces for each.

    @property
    def swapped_fact(self) -> tuple[str, str]:
        """The relation and the value by which a row's facts show that this condition holds."""
        first, second = self.pairs[self.by]
        return f"{first} against {second}", f"{first} < {second}"

    def is_swapped(self, row: Row) -> bool:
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


def _plain(number: Decimal | None) -> str:
    return "" if number is None else NumberFormat().write(Quantity(number), NEUTRAL) or ""

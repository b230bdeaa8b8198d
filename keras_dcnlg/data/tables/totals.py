"""Notice the rows that sum up or average those above them."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from keras_dcnlg.data.tables.cells import Cells

# A row with no label must be the sum of this many rows, in this many significant digits: a one in a thousand chance.
LEAST_ROWS, LEAST_DIGITS = 3, 3
_NUMBER = re.compile(r"(?P<open>\()?(?P<minus>[-−])?[^\w\s.,+-]? ?(?P<digits>-?\d[\d.,'\s]{0,30}?) ?[^\d\s.,]{0,4}")
_LABEL = re.compile(r"(?i)(?:(?P<total>(?:grand |sub-? ?)?totals?)|sum|average|avg\.?|mean|median):?")
_LOOSE_LABEL = re.compile(r"(?i)(?:grand |sub-? ?)?totals?\b.{0,30}|.{0,30} (?:sub-?)?total:?")
_DROPPED = str.maketrans("", "", "' \u00a0\u202f")


class _Number(NamedTuple):
    value: float
    decimals: int

    def equals(self, other: float) -> bool:
        """Return whether `other` rounds to this number."""
        return abs(self.value - other) < 0.501 * 10.0**-self.decimals

    @property
    def significant_digits(self) -> int:
        return len(f"{abs(self.value):.{self.decimals}f}".replace(".", "").strip("0"))


@dataclass
class _Tally:
    """The running sum of a column."""

    total: float = 0.0
    rows: int = 0
    nonzero_rows: int = 0
    greatest: float = -math.inf

    def add(self, value: float) -> None:
        self.total, self.greatest = self.total + value, max(self.greatest, value)
        self.rows, self.nonzero_rows = self.rows + 1, self.nonzero_rows + bool(value)


class Totals:
    """Follows a table's rows. A name is not enough to make a totals row, as a film may be called Total Recall.

    Each column is added up over the whole table and since the last totals row, and with a point and with a comma as
    its decimal sign.
    """

    def __init__(self) -> None:
        self._overall = defaultdict[tuple[str, str], _Tally](_Tally)  # By column and decimal sign.
        self._recent = defaultdict[tuple[str, str], _Tally](_Tally)
        self._always_filled: set[str] | None = None

    def is_total(self, cells: Cells) -> bool:
        """Return whether the next row is a totals row."""
        numbers, words = {}, []
        for name, cell in cells:
            if readings := _readings(cell):
                numbers[name] = readings
            else:
                words.append(cell)
        filled = {name for name, _ in cells}
        is_sparse = self._always_filled is not None and not self._always_filled <= filled
        if numbers and self._always_filled is not None and self._sums_up(numbers, words, is_sparse):
            self._recent.clear()
            return True
        self._always_filled = filled if self._always_filled is None else self._always_filled & filled
        for name, readings in numbers.items():
            for sign, number in readings.items():
                self._overall[name, sign].add(number.value)
                self._recent[name, sign].add(number.value)
        return False

    def _sums_up(self, numbers: dict[str, dict[str, _Number]], words: list[str], is_sparse: bool) -> bool:
        """Apply the three rules of `docs/data.md`. `is_sparse` is whether the row lacks a cell that all others have."""
        label = _LABEL.fullmatch(words[0]) if words else None
        is_loosely_labelled, is_bare = bool(words and _LOOSE_LABEL.fullmatch(words[0])), len(words) <= 1
        if not (label or is_loosely_labelled or is_bare):
            return False
        least_rows = 1 if label else 2 if is_loosely_labelled else LEAST_ROWS
        sums, means, exceeding = dict[str, _Number](), set[str](), set[str]()
        for name, readings in numbers.items():
            for sign, number in readings.items():
                for tally in (self._overall[name, sign], self._recent[name, sign]):
                    if number.value and tally.nonzero_rows >= least_rows and number.equals(tally.total):
                        sums[name] = number
                    elif number.value and tally.nonzero_rows >= least_rows and number.equals(tally.total / tally.rows):
                        means.add(name)
                    if number.value >= tally.greatest:
                        exceeding.add(name)
        all_agree = sums.keys() | means == numbers.keys()
        if label:  # The sums of a table that was filtered or rounded need not add up.
            could_be_sums = bool(label["total"]) and exceeding == numbers.keys()
            return bool(sums) or (is_bare and (is_sparse or all_agree or could_be_sums))
        if is_loosely_labelled and is_bare:
            return bool(sums)
        digits = sum(number.significant_digits for number in sums.values())
        return bool(sums) and all_agree and (digits >= LEAST_DIGITS or (is_sparse and is_bare))


def _readings(cell: str) -> dict[str, _Number]:
    """Return, by decimal sign, the numbers that a cell may stand for."""
    if not (found := _NUMBER.fullmatch(cell)):
        return {}
    digits, factor = found["digits"].translate(_DROPPED), -1 if found["open"] or found["minus"] else 1
    readings = {}
    for sign, grouping in (".,", ",."):
        whole, _, decimals = digits.partition(sign)
        if (whole := whole.replace(grouping, "")).lstrip("-").isdecimal() and f"{decimals}0".isdecimal():
            readings[sign] = _Number(factor * float(f"{whole}.{decimals}"), len(decimals))
    return readings

"""Whether two events go together by more than chance."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

SIGNIFICANT = 15.0  # Chance reaches this about once in 10,000 times (chi-squared, with one degree of freedom).
Item = TypeVar("Item", bound=Hashable)


def significance(both: int, first: int, second: int, total: int) -> float:
    """Return Dunning's log-likelihood ratio for two events that go together; 0 if they do so less than by chance.

    Of `total` cases, `first` have one event, `second` have the other, and `both` have the two.
    """
    if both * total <= first * second:
        return 0.0
    cells = (
        (both, first * second),
        (first - both, first * (total - second)),
        (second - both, (total - first) * second),
        (total - first - second + both, (total - first) * (total - second)),
    )
    return 2 * sum(count * math.log(count * total / expected) for count, expected in cells if count)


def rows_by_item(rows: Iterable[Iterable[Item]]) -> defaultdict[Item, set[int]]:
    """Return the numbers of the rows that have each item."""
    found = defaultdict[Item, set[int]](set)
    for row, items in enumerate(rows):
        for item in items:
            found[item].add(row)
    return found

"""Whether two events go together by more than chance."""

import math

SIGNIFICANT = 15.0  # For a chance of about 1 in 10,000.


def significance(both: int, first: int, second: int, total: int) -> float:
    """Return Dunning's log-likelihood ratio for two events that go together; 0 if they do so less than by chance."""
    if both * total <= first * second:
        return 0.0
    cells = (
        (both, first * second),
        (first - both, first * (total - second)),
        (second - both, (total - first) * second),
        (total - first - second + both, (total - first) * (total - second)),
    )
    return 2 * sum(count * math.log(count * total / expected) for count, expected in cells if count)

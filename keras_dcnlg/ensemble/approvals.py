"""How many rows the approved patterns serve, and which others would serve the most."""

from collections import Counter

from keras_dcnlg.config.wording import WrittenPattern
from keras_dcnlg.ensemble.results import Generation

SUGGESTED = 3


class Approvals:
    """Counts results as they come. `str` gives the share that needs no other pattern, and those that would raise it."""

    def __init__(self) -> None:
        self._lacking = Counter[frozenset[WrittenPattern]]()

    def count(self, result: Generation) -> None:
        if result.patterns or result.unapproved:
            self._lacking[frozenset(result.unapproved)] += 1

    def __str__(self) -> str:
        rows, served, added = self._lacking.total(), self._lacking[frozenset()], set[WrittenPattern]()
        lines = [f"{served:,} of {rows:,} rows ({served / max(rows, 1):.0%}) need only approved patterns."]
        for _ in range(SUGGESTED):
            gains = Counter[WrittenPattern]()
            for patterns, count in self._lacking.items():
                for pattern in sorted(left := patterns - added, key=str):  # A row that lacks several counts in parts.
                    gains[pattern] += count / len(left)  # type: ignore[assignment]
            for pattern, _ in gains.most_common(1):
                added.add(pattern)
                share = sum(count for patterns, count in self._lacking.items() if patterns <= added) / rows
                lines.append(f"  {share:.0%} if you also approve: {' '.join(str(pattern).split())}")
        return "\n".join(lines)

"""Cut from a sentence what other references do without."""

from collections.abc import Container, Iterator

from keras_dcnlg.alignment.markup import tag_balance
from keras_dcnlg.patterns.evidence import LEAST_SUPPORT, ORDER, SEAM, Evidence, Gram, grams_of
from keras_dcnlg.patterns.pattern import SUBJECT, Part, Parts, relations_of

LONGEST_CUT = 24  # In parts.
_BRACKETS = ("()", "[]", "“”")


class Cutter:
    """Cuts only where references have the words on both sides together, so it needs no grammar.

    Args:
        evidence: The references.
        flags: Their relations. No word near one is cut, as it may be the one that makes it a no.
        negations: Words that are never cut.
    """

    def __init__(self, evidence: Evidence, flags: Container[str], negations: Container[str]) -> None:
        self._evidence, self._flags, self._negations = evidence, flags, negations

    def without_extras(self, parts: Parts) -> Parts:
        """Return the sentence without the words that most others lack at their place, and that no fact calls for."""
        while True:
            keys, cuts = self._evidence.frame_of(parts), []
            for start, end, support in self._cuts(parts, keys, takes_slots=False):
                gone = grams_of(keys[max(start - 2, 0) : end + 4], [min(SEAM, len(keys))])
                if (gain := support / max(min(map(self._evidence.support, gone)), 1)) > 1:
                    cuts.append((gain, end - start, start))
            if not cuts:
                return parts
            _, length, start = max(cuts)
            parts = parts[:start] + parts[start + length :]

    def with_fewer_slots(self, parts: Parts) -> Iterator[Parts]:
        """Yield the sentence without each of its slots in turn, and the words that go with it."""
        best: dict[tuple[str, ...], tuple[int, int, int]] = {}
        for start, end, support in self._cuts(parts, self._evidence.frame_of(parts), takes_slots=True):
            gone = tuple(relations_of(parts[start:end]))
            rest = parts[:start] + parts[end:]
            if gone and relations_of(rest) and self._evidence.needs(rest).isdisjoint(gone):
                best[gone] = max(best.get(gone, (0, 0, 0)), (support, end - start, start))
        return (parts[:start] + parts[start + length :] for _, length, start in best.values())

    def _cuts(self, parts: Parts, keys: Gram, takes_slots: bool) -> Iterator[tuple[int, int, int]]:
        """Yield each span that can go, with the rows that have the words around it together."""
        first_flag = next((at for at, part in enumerate(parts) if part.relation in self._flags), None)
        for start in range(len(parts) if first_flag is None else 0):
            for end in range(start + 1, min(start + LONGEST_CUT, len(parts) - (start == 0)) + 1):
                last = parts[end - 1]
                if last.relation == SUBJECT or last.key in self._negations or (last.relation and not takes_slots):
                    break
                if self._evidence.support((keys[start], keys[end + 1])) >= LEAST_SUPPORT:
                    size = ORDER if last.relation and end == start + 1 else SEAM  # One slot is the safest cut.
                    seam = (*keys[: start + 1][1 - size :], *keys[end + 1 :][: size - 1])
                    support = min(map(self._evidence.support, grams_of(seam, [min(size, len(seam))])))
                    if support >= LEAST_SUPPORT and _is_balanced(parts[start:end]):
                        yield start, end, support


def _is_balanced(parts: tuple[Part, ...]) -> bool:
    keys = [part.key for part in parts]
    has_whole_tags = tag_balance(part.text for part in parts) == tag_balance(())
    return has_whole_tags and all(keys.count(first) == keys.count(second) for first, second in map(tuple, _BRACKETS))

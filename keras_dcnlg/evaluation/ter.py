"""sacrebleu's TER, to the same result in a fraction of the time."""

from collections import Counter
from typing import Any

from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import TER, lib_ter


class QuickTER(TER):
    """Skips references that cannot be the closest, and prices candidate shifts in compiled code."""

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[float]:
        words, references = hypothesis.split(), ref_kwargs["ref_words"]
        fewest = float("inf")
        for bound, reference in sorted((_fewest_possible(words, reference), reference) for reference in references):
            if bound < fewest:
                fewest = min(fewest, _edits(words, reference))
        return [fewest, sum(map(len, references)) / len(references)]


def _fewest_possible(words: list[str], reference: list[str]) -> int:
    """Even if shifts were free, each word without a partner would cost an edit."""
    return max(len(words), len(reference)) - (Counter(words) & Counter(reference)).total()


def _edits(words: list[str], reference: list[str]) -> int:
    if not words or not reference:
        return len(words) + len(reference)
    in_beam = lib_ter.BeamEditDistance(reference)

    def distance(candidate: list[str]) -> tuple[int, str]:
        # Only the unshifted words need a trace. sacrebleu searches a beam around the diagonal, and so finds
        # the true distance whenever too few words are inserted or deleted for the best path to leave that beam.
        if candidate is not words:
            edits = Levenshtein.distance(candidate, reference)
            if (edits + abs(len(candidate) - len(reference))) / 2 < lib_ter._BEAM_WIDTH - 2:
                return edits, ""
        return in_beam(candidate)

    shifts = tried = 0
    while True:
        gain, shifted, tried = lib_ter._shift(words, reference, distance, tried)
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shifts + in_beam(words)[0]
        shifts, words = shifts + 1, shifted

"""Translation edit rate, with the same result as sacrebleu's in about a hundredth of the time on E2E."""

from collections import Counter
from itertools import accumulate

from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import TER, lib_ter

from keras_dcnlg.compat import TerInternals

SAFE_STRAY = TerInternals.BEAM_WIDTH - 2  # An edit path nearer than this to the diagonal is inside sacrebleu's beam.


class QuickTER(TerInternals, TER):
    """Skips references that cannot be the closest, and measures edit distances in compiled code."""

    def count_edits(self, words: list[str], references: list[list[str]]) -> list[float]:
        # One character stands for each word, as strings are the quickest sequences to compare.
        letters: dict[str, str] = {}
        text, *targets = (
            "".join(letters.setdefault(word, chr(len(letters))) for word in line) for line in (words, *references)
        )
        fewest = float("inf")
        for bound, reference in sorted((_fewest_possible(text, reference), reference) for reference in targets):
            if bound < fewest:
                fewest = min(fewest, _edits(text, reference))
        return [fewest, sum(map(len, references)) / len(references)]


def _fewest_possible(text: str, reference: str) -> int:
    """Return a lower bound on the edits: even with free shifts, each word without a partner costs one."""
    return max(len(text), len(reference)) - (Counter(text) & Counter(reference)).total()


def _edits(text: str, reference: str) -> int:
    """Return the shifts, which are chosen greedily, plus the edit distance that is left."""
    if not text or not reference:
        return len(text) + len(reference)
    in_beam = lib_ter.BeamEditDistance(list(reference))

    def distance(candidate: str) -> tuple[int, str]:
        # sacrebleu searches a beam around the diagonal: its answer is the true one if the best path stays inside.
        edits = Levenshtein.distance(candidate, reference)
        cannot_stray = (edits + abs(len(candidate) - len(reference))) / 2 < SAFE_STRAY
        if cannot_stray and candidate != text:
            return edits, ""  # Shifted texts need no trace.
        trace = _trace(candidate, reference, edits)
        if cannot_stray or _stray(trace, len(reference) / len(candidate)) < SAFE_STRAY:
            return edits, trace
        return in_beam(list(candidate))

    shifts = tried = 0
    while True:
        gain, shifted, tried = TerInternals.best_shift(text, reference, distance, tried)
        if gain <= 0 or tried >= TerInternals.MAX_SHIFT_CANDIDATES:
            return shifts + distance(text)[0]
        shifts, text = shifts + 1, shifted


def _trace(text: str, reference: str, edits: int) -> str:
    """Return the edit operations, found from the end. Ties fall as in sacrebleu: keep or substitute, delete, insert."""
    steps = []
    while text and reference:
        differs = text[-1] != reference[-1]
        if Levenshtein.distance(text[:-1], reference[:-1]) + differs == edits:
            step, text, reference = TerInternals.SUBSTITUTE if differs else TerInternals.KEEP, text[:-1], reference[:-1]
        elif Levenshtein.distance(text[:-1], reference) + 1 == edits:
            step, text = TerInternals.DELETE, text[:-1]
        else:
            step, reference = TerInternals.INSERT, reference[:-1]
        steps.append(step)
        edits -= step != TerInternals.KEEP
    return TerInternals.DELETE * len(text) + TerInternals.INSERT * len(reference) + "".join(reversed(steps))


def _stray(trace: str, slope: float) -> float:
    """Return how far the path gets from the diagonal."""
    rows = accumulate(step != TerInternals.INSERT for step in trace)
    columns = accumulate(step != TerInternals.DELETE for step in trace)
    return max(abs(column - row * slope) for row, column in zip(rows, columns, strict=True))

"""sacrebleu's TER, to the same result in a fraction of the time."""

from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import TER, lib_ter

SAFE_STRAY = lib_ter._BEAM_WIDTH - 2


class QuickTER(TER):
    """Skips references that cannot be the closest, and measures edit distances in compiled code."""

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[float]:
        # One character stands for each word, as strings are the quickest sequences to compare.
        letters: dict[str, str] = {}
        text, *references = (
            "".join(letters.setdefault(word, chr(len(letters))) for word in words)
            for words in (hypothesis.split(), *ref_kwargs["ref_words"])
        )
        fewest = float("inf")
        for bound, reference in sorted((_fewest_possible(text, reference), reference) for reference in references):
            if bound < fewest:
                fewest = min(fewest, _edits(text, reference))
        return [fewest, sum(map(len, references)) / len(references)]


def _fewest_possible(text: str, reference: str) -> int:
    """Even if shifts were free, each word without a partner would cost an edit."""
    return max(len(text), len(reference)) - (Counter(text) & Counter(reference)).total()


def _edits(text: str, reference: str) -> int:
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

    shift: Callable[..., tuple[int, Any, int]] = lib_ter._shift
    shifts = tried = 0
    while True:
        gain, shifted, tried = shift(text, reference, distance, tried)
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shifts + distance(text)[0]
        shifts, text = shifts + 1, shifted


def _trace(text: str, reference: str, edits: int) -> str:
    """The edit operations, found from the end. Ties fall as in sacrebleu: keep or substitute, delete, insert."""
    steps = []
    while text and reference:
        differs = text[-1] != reference[-1]
        if Levenshtein.distance(text[:-1], reference[:-1]) + differs == edits:
            step, text, reference = lib_ter._OP_SUB if differs else lib_ter._OP_NOP, text[:-1], reference[:-1]
        elif Levenshtein.distance(text[:-1], reference) + 1 == edits:
            step, text = lib_ter._OP_DEL, text[:-1]
        else:
            step, reference = lib_ter._OP_INS, reference[:-1]
        steps.append(step)
        edits -= step != lib_ter._OP_NOP
    return lib_ter._OP_DEL * len(text) + lib_ter._OP_INS * len(reference) + "".join(reversed(steps))


def _stray(trace: str, slope: float) -> float:
    """How far the path gets from the diagonal."""
    rows = accumulate(step != lib_ter._OP_INS for step in trace)
    columns = accumulate(step != lib_ter._OP_DEL for step in trace)
    return max(abs(column - row * slope) for row, column in zip(rows, columns, strict=True))

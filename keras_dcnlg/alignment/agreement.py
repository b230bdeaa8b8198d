"""How much each reference of an input agrees with the others."""

import math
from collections import Counter
from collections.abc import Sequence

import regex

ORDER = 3
_TOKEN = regex.compile(r"\w+|[^\w\s]")


def reference_weights(references: Sequence[str], sharpness: float) -> list[float]:
    """Weights with a mean of 1 that favour the wording that several writers share over one writer's quirks."""
    if len(references) < 3 or not sharpness:
        return [1.0] * len(references)
    texts = [_TOKEN.findall(reference.lower()) for reference in references]
    grams = [
        {tuple(text[start : start + size]) for size in range(1, ORDER + 1) for start in range(len(text) - size + 1)}
        for text in texts
    ]
    counts = Counter(gram for own in grams for gram in own)
    mean_size = counts.total() / len(grams)
    # The share of the others that have each n-gram, as an F-score: neither a scrap nor a ramble does well.
    shared = [2 * sum(counts[gram] - 1 for gram in own) / (len(grams) - 1) / (len(own) + mean_size) for own in grams]
    weights = [math.exp(sharpness * (one - max(shared))) for one in shared]
    return [weight * len(weights) / sum(weights) for weight in weights]

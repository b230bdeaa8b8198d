"""How often training draws each of an input's references."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import regex

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token

TEXT_ORDER, WORDING_ORDER = 3, 4  # The longest n-grams that are compared.
FORMULA_LENGTH = 14  # In tokens. Writers who work apart seldom agree on so many.
_TOKEN = regex.compile(r"\w+|[^\w\s]")


def reference_weights(
    alignments: Sequence[Alignment], texts: Sequence[Sequence[Token]], inputs: np.ndarray, sharpness: float
) -> np.ndarray:
    """Return weights, with a mean of 1 for each input, that favour wording that several writers share.

    A reference is compared with its input's others, and without its values with all that say the same relations.
    A long wording that recurs exactly is one writer's formula, and its copies count as one: a formula in one text of
    thirty is likelier than any free wording, so search would settle on it.

    Args:
        alignments: The references.
        texts: Their learnt tokens.
        inputs: The number of the input that each belongs to.
        sharpness: How much agreement counts; 0 weighs all references alike.
    """
    sizes = np.bincount(inputs)[inputs]
    if not sharpness or sizes.max() == 1:
        return np.ones(len(inputs))
    words = [_TOKEN.findall(alignment.text.lower()) for alignment in alignments]
    wordings = [_wording(alignment, text) for alignment, text in zip(alignments, texts, strict=True)]
    relations = [tuple(sorted(triple.relation for triple in alignment.triples)) for alignment in alignments]
    shared = _agreement(words, inputs.tolist(), TEXT_ORDER) + _agreement(wordings, relations, WORDING_ORDER)
    formulas = [tuple("" if token.slot else token.text.lower() for token in text) for text in texts]
    counts = Counter(formula for formula in formulas if len(formula) >= FORMULA_LENGTH)
    best = np.zeros(inputs.max() + 1)
    np.maximum.at(best, inputs, shared)
    weights = np.exp(sharpness * (shared - best[inputs])) / [counts.get(formula, 1) for formula in formulas]
    return weights * sizes / np.bincount(inputs, weights)[inputs]


def _wording(alignment: Alignment, text: Sequence[Token]) -> list[str]:
    relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
    return [f"<{relations.get(token.slot, '')}>" if token.slot else token.text.lower() for token in text]


def _agreement(texts: Sequence[Sequence[str]], groups: Sequence[object], order: int) -> np.ndarray:
    """Return each text's mean n-gram F-score with the others of its group: neither a scrap nor a ramble does well."""
    members: defaultdict[object, list[int]] = defaultdict(list)
    for row, group in enumerate(groups):
        members[group].append(row)
    scores = np.zeros(len(texts))
    for rows in (rows for rows in members.values() if len(rows) > 2):  # Two agree with each other equally.
        grams = [_grams(texts[row], order) for row in rows]
        counts = Counter(gram for own in grams for gram in own)
        mean_size = counts.total() / len(rows)
        for row, own in zip(rows, grams, strict=True):
            scores[row] = 2 * sum(counts[gram] - 1 for gram in own) / (len(rows) - 1) / max(len(own) + mean_size, 1)
    return scores


def _grams(text: Sequence[str], order: int) -> set[tuple[str, ...]]:
    return {tuple(text[start : start + size]) for size in range(1, order + 1) for start in range(len(text) - size + 1)}

"""Corpus BLEU through sacrebleu."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from sacrebleu.metrics import BLEU

from keras_dcnlg.data import Example
from keras_dcnlg.errors import InputError
from keras_dcnlg.evaluation.recipes import Recipe, get_recipe


def require_references(examples: Sequence[Example]) -> None:
    if not examples:
        raise InputError("there are no examples to score. Give at least one.")
    for index, example in enumerate(examples):
        if not example.references:
            raise InputError(f"{example.place(index)}: no reference to score against. Add one, or remove the input.")


def evaluate(examples: Sequence[Example], texts: Sequence[str], recipe: str | None = None) -> dict[str, Any]:
    """Score one text for each example against its references.

    Args:
        examples: Inputs with references.
        texts: The system's texts, in the same order.
        recipe: `"webnlg2017"` or `"e2e"` to score as that benchmark does.

    Returns:
        `bleu`, `signature` and `count`; under `webnlg2017`, the same again in `seen` and `unseen`.
    """
    rules = get_recipe(recipe)
    require_references(examples)
    if len(texts) != len(examples):
        raise InputError(f"there are {len(texts):,} texts for {len(examples):,} inputs. Give one text for each input.")
    pairs = list(zip(examples, texts, strict=True))
    scores = _score(pairs, rules)
    if rules.seen_categories:
        for name, seen in (("seen", True), ("unseen", False)):
            if group := [pair for pair in pairs if (pair[0].category in rules.seen_categories) == seen]:
                scores[name] = _score(group, rules)
    return scores


def _score(pairs: Sequence[tuple[Example, str]], recipe: Recipe) -> dict[str, Any]:
    references = [
        [recipe.prepare(text) for text in example.references[: recipe.max_references]] for example, _ in pairs
    ]
    bleu = BLEU(lowercase=recipe.lowercase, tokenize=recipe.tokenize, force=True)
    # A missing reference is None: an empty one could switch off the brevity penalty.
    result = bleu.corpus_score([recipe.prepare(text) for _, text in pairs], list(zip_longest(*references)))
    return {"bleu": result.score, "signature": f"{bleu.get_signature()}|recipe:{recipe.name}", "count": len(pairs)}

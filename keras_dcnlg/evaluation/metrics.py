"""The metrics, and the recipes by which benchmarks prepare texts for them.

A metric is kept as statistics for each input, so the score of any group or resample comes from a sum.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import regex
from anyascii import anyascii
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from keras_dcnlg.analysis.alignment.words import count_words, lacks_spaces
from keras_dcnlg.compat import score_from_totals, segment_statistics
from keras_dcnlg.data import Example
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.evaluation import slots
from keras_dcnlg.evaluation.ter import QuickTER

LABELS = {"bleu": "BLEU", "chrf": "chrF++", "ter": "TER", "err": "ERR"}
LOWER_IS_BETTER = ("ter", "err")
LONG_TEXT = 80  # Words in the mean reference, beyond which TER takes seconds an input.
# sacrebleu's `zh` tokenizer does not split these scripts, which have no spaces. Texts with more than this share of them
# are scored by character. Japanese has far more kana, and a text that only quotes a name has far fewer.
UNSPLIT_SHARE = 0.1
_UNSPLIT = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


@dataclass(frozen=True)
class Recipe:
    """How a benchmark scores. `tokenize` names a tokenizer of sacrebleu, and `prepare` comes before it."""

    name: str
    prepare: Callable[[str], str] = str
    tokenize: str = "13a"
    lowercase: bool = False
    max_references: int | None = None
    seen_categories: frozenset[str] = frozenset()


def _ascii_words(text: str) -> str:
    return " ".join(re.findall(r"\w+|\S", anyascii(text.lower())))


WEBNLG_SEEN = "Airport Astronaut Building City ComicsCharacter Food Monument SportsTeam University WrittenWork"
RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("default"),
        Recipe("webnlg2017", _ascii_words, "none", True, 3, frozenset(WEBNLG_SEEN.split())),
        Recipe("e2e", lowercase=True),
    )
}


def get_recipe(name: str | None) -> Recipe:
    if name is not None and name not in RECIPES:
        raise InputError(f"unknown recipe '{name}'. {suggest(name, RECIPES)}")
    return RECIPES[name or "default"]


def require_references(examples: Sequence[Example]) -> None:
    if not examples:
        raise InputError("there are no examples to score. Give at least one.")
    for index, example in enumerate(examples):
        if not example.references:
            raise InputError(f"{example.place(index)}: no reference to score against. Add one, or remove the input.")


def plan_scoring(
    examples: Sequence[Example], recipe: str | None, metrics: str | Iterable[str] | None
) -> tuple[Recipe, list[str]]:
    """Return the recipe, and BLEU with the metrics named: by default all, less TER where the references are long.

    Raises `InputError` for an unknown name, or for an example with no reference.
    """
    rules = get_recipe(recipe)
    require_references(examples)
    if metrics is not None:
        return rules, list(dict.fromkeys(["bleu", *chosen_from(LABELS, metrics, "metric")]))
    is_long = np.mean([count_words(text) for example in examples for text in example.references]) > LONG_TEXT
    return rules, [name for name in LABELS if not (name == "ter" and is_long)]


def chosen_from(known: Iterable[str], names: str | Iterable[str], what: str) -> list[str]:
    """Return the known names that the user gave, in a list or between commas. An error calls each one a `what`."""
    items = [names] if isinstance(names, str) else names
    chosen = [name.strip().lower().removesuffix("++") for item in items for name in item.split(",") if name.strip()]
    for name in chosen:
        if name not in known:
            raise InputError(f"unknown {what} '{name}'. {suggest(name, known)}")
    return [name for name in known if name in chosen]


@dataclass(frozen=True)
class Measure:
    """One metric's `[inputs, any]` statistics for one system, and the function from their sums to its scores."""

    statistics: np.ndarray
    from_totals: Callable[[np.ndarray], dict[str, float]]
    signature: str = ""

    def over(self, rows: Sequence[int] | np.ndarray) -> dict[str, float]:
        """Return the scores of the inputs with these indices, which may repeat."""
        return self.from_totals(self.statistics[rows].sum(axis=0))


def measure(name: str, examples: Sequence[Example], texts: Sequence[str], recipe: Recipe) -> Measure:
    """Return the statistics of the metric `name`, for one text an example."""
    if name == "err":
        return slot_errors(examples, [[text] for text in texts])
    first_references = [text for example in examples for text in example.references[:1]]
    is_unspaced, characters = lacks_spaces(first_references), "".join(first_references)
    by_character = len(_UNSPLIT.findall(characters)) > UNSPLIT_SHARE * len(characters)
    metric: Metric
    if name == "bleu":
        tokenize = "char" if by_character else "zh" if is_unspaced else recipe.tokenize
        metric = BLEU(lowercase=recipe.lowercase, tokenize=tokenize, force=True)
    elif name == "chrf":
        metric = CHRF(word_order=2, lowercase=recipe.lowercase)
    else:
        metric = QuickTER(normalized=is_unspaced, asian_support=is_unspaced)

    def prepare(text: str) -> str:
        return " ".join(recipe.prepare(text)) if by_character else recipe.prepare(text)

    references = [list(map(prepare, example.references[: recipe.max_references])) for example in examples]
    # A missing reference is None: an empty one could switch off the brevity penalty.
    statistics = segment_statistics(metric, list(map(prepare, texts)), list(zip_longest(*references)))
    return Measure(
        np.array(statistics, float),
        lambda totals: {name: score_from_totals(metric, totals.tolist())},
        f"{metric.get_signature()}|recipe:{recipe.name}" + "|words:characters" * (by_character and name != "bleu"),
    )


def slot_errors(examples: Sequence[Example], texts: Sequence[Sequence[str]]) -> Measure:
    """Return ERR in percent. An input's texts are averaged, so that its references weigh as much as one text."""
    matcher = slots.Matcher(examples)
    statistics = []
    for example, group in zip(examples, texts, strict=True):
        checks = [matcher.check(example.triples, text) for text in group]
        statistics.append(np.mean([(len(missing), len(added), count) for count, missing, added in checks], axis=0))

    def from_totals(totals: np.ndarray) -> dict[str, float]:
        missing, added = (100 * totals[:2] / totals[2]).tolist()
        return {"err": missing + added, "err_missing": missing, "err_added": added}

    return Measure(np.array(statistics), from_totals, f"matcher:dcnlg|lang:en|version:{slots.VERSION}")


def lengths(texts: Sequence[Sequence[str]]) -> Measure:
    """Return the mean length in words. An input's texts are averaged first."""
    statistics = np.array([(np.mean([count_words(text) for text in group]), 1) for group in texts])
    return Measure(statistics, lambda totals: {"length": float(totals[0] / totals[1])})

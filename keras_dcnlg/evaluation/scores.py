"""One system's scores, in all and by group, and as tables."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from keras_dcnlg.data import Example
from keras_dcnlg.display import html_table, text_table
from keras_dcnlg.errors import InputError
from keras_dcnlg.evaluation.metrics import LABELS, Measure, chosen_from, lengths, measure, plan_scoring, slot_errors
from keras_dcnlg.evaluation.outputs import checked_texts

_FIGURES = LABELS | {
    "err": "ERR %",
    "err_missing": "  missing",
    "err_added": "  added",
    "references.err": "  references' ERR",
    "length": "length",
    "references.length": "  references' length",
}
BREAKDOWNS = ("category", "size", "expert")


class Scores(dict[str, Any]):
    """What `evaluate` returns: a dict, which a notebook shows as tables."""

    def tables(self) -> list[Sequence[Sequence[str]]]:
        """Return the overall scores, and then each breakdown. A table's first row is its header."""
        groups = {"all": self} | {name: self[name] for name in ("seen", "unseen") if name in self}
        breakdowns = [_rows(key.removeprefix("by_"), self[key]) for key in self if key.startswith("by_")]
        return [list(zip(*_rows("", groups), strict=True)), *breakdowns]

    def as_text(self) -> str:
        return "\n\n".join([*map(text_table, self.tables()), signature_lines(self["signatures"])])

    def _repr_html_(self) -> str:
        return "".join(map(html_table, self.tables()))


def signature_lines(signatures: Mapping[str, str]) -> str:
    """Return how each metric was computed, from its name and signature."""
    return "\n".join(f"{LABELS[name]:<7} {signature}" for name, signature in signatures.items())


def _rows(breakdown: str, groups: dict[str, Any]) -> list[list[str]]:
    """Return a header, then a row for each group. A breakdown's table is wide, so its header is kept short."""
    figures = {
        label: group | {f"references.{key}": value for key, value in group["references"].items()}
        for label, group in groups.items()
    }
    keys = [key for key in _FIGURES if key in next(iter(figures.values()))]
    keys = [key for key in keys if not (breakdown and key == "references.length")]
    header = [breakdown, "inputs", *(_FIGURES[key].strip() if breakdown else _FIGURES[key] for key in keys)]
    rows = ([label, f"{group['count']:,}", *(f"{group[key]:.2f}" for key in keys)] for label, group in figures.items())
    return [header, *rows]


def evaluate(
    examples: Sequence[Example],
    texts: Sequence[Any],
    recipe: str | None = None,
    *,
    metrics: str | Iterable[str] | None = None,
    by: str | Iterable[str] = (),
) -> Scores:
    """Score one text for each example against its references.

    Args:
        examples: Inputs with references.
        texts: The system's texts, or the results of `generate`, in the same order.
        recipe: `"webnlg2017"` or `"e2e"` to score as that benchmark does.
        metrics: Which of `"chrf"`, `"ter"` and `"err"` to give beside BLEU. By default all, less TER for long texts.
        by: Breakdowns, from `"category"`, `"size"` and `"expert"`. The last needs the results of `generate`.

    Returns:
        `count`, `length`, each metric, `err_missing`, `err_added`, and in `references` their own ERR and length.
        The same stands in `seen` and `unseen` under `webnlg2017`, and for each group in `by_category`, `by_size`
        and `by_expert`. `signature` is BLEU's, and `signatures` has every metric's.
    """
    rules, names = plan_scoring(examples, recipe, metrics)
    plain = checked_texts(texts, len(examples))
    groups = {name: _groups(labels_of(name, examples, texts)) for name in choose_breakdowns(by)}
    measures = {name: measure(name, examples, plain, rules) for name in names}
    references = [example.references for example in examples]
    of_system = [*measures.values(), lengths([[text] for text in plain])]
    of_references = [*([slot_errors(examples, references)] if "err" in measures else []), lengths(references)]

    def score(rows: Sequence[int]) -> dict[str, Any]:
        return _figures(of_system, rows) | {"count": len(rows), "references": _figures(of_references, rows)}

    signature = {"signature": measures["bleu"].signature}
    scores = Scores(score(range(len(examples))) | signature)
    scores["signatures"] = {name: measures[name].signature for name in names}
    if rules.seen_categories:
        halves = _groups(["seen" if example.category in rules.seen_categories else "unseen" for example in examples])
        scores.update({name: score(rows) | signature for name, rows in halves.items()})
    for name, members in groups.items():
        scores[f"by_{name}"] = {label: score(rows) for label, rows in members.items()}
    return scores


def _figures(measures: Iterable[Measure], rows: Sequence[int]) -> dict[str, Any]:
    return {name: value for measured in measures for name, value in measured.over(rows).items()}


def choose_breakdowns(by: str | Iterable[str]) -> list[str]:
    return chosen_from(BREAKDOWNS, by, "breakdown")


def labels_of(breakdown: str, examples: Sequence[Example], results: Sequence[Any]) -> list[str]:
    """Return each example's group."""
    if breakdown == "category":
        return [example.category or "(none)" for example in examples]
    if breakdown == "size":
        return [str(len(example.triples)) for example in examples]
    labels = [getattr(result, "expert", None) or "" for result in results]
    if not all(labels):
        raise InputError(
            "plain texts do not say which expert wrote them. Score a run, or what `generate --json` printed."
        )
    return labels


def _groups(labels: Sequence[str]) -> dict[str, list[int]]:
    """Return the rows that have each label."""
    groups: dict[str, list[int]] = {label: [] for label in sorted(set(labels), key=_natural_order)}
    for row, label in enumerate(labels):
        groups[label].append(row)
    return groups


def _natural_order(label: str) -> tuple[str, str]:
    """Return a sort key that puts expert 1.2 before 1.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), label), label

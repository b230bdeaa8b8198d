"""Whether one system beats another by more than the luck of the inputs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from keras_dcnlg.data import Example
from keras_dcnlg.display import text_table
from keras_dcnlg.errors import InputError
from keras_dcnlg.evaluation.metrics import LABELS, LOWER_IS_BETTER, Measure, measure, plan_scoring
from keras_dcnlg.evaluation.outputs import checked_texts
from keras_dcnlg.evaluation.scores import signature_lines

ALPHA = 0.05  # The level of the test, which gives 95% intervals.
FEWEST_RESAMPLES = 100  # With fewer, the ends of an interval rest on one or two draws.
FEWEST_INPUTS = 10  # With fewer, the resamples vary too little for a verdict: one input always gives p near 0.


class Comparison(dict[str, Any]):
    """What `compare` returns: a dict, which `as_text` shows as a table."""

    def as_text(self) -> str:
        metrics = {name: self[name] for name in LABELS if name in self}
        rows = [["", "A", "B", "A - B", "p", "better"]]
        for name, test in metrics.items():
            cells = ("{score:.2f} [{low:.2f}, {high:.2f}]".format(**test[side]) for side in ("a", "b", "difference"))
            rows.append([LABELS[name], *cells, f"{test['p_value']:.3f}", (test["better"] or "").upper() or "unclear"])
        method = "95% intervals from {resamples:,} resamples of {count:,} inputs, seed {seed}.".format(**self)
        signatures = signature_lines({name: test["signature"] for name, test in metrics.items()})
        return "\n\n".join([text_table(rows), method, signatures])


def compare(
    examples: Sequence[Example],
    a: Sequence[Any],
    b: Sequence[Any],
    recipe: str | None = None,
    *,
    metrics: str | Iterable[str] | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Compare two systems by a paired bootstrap over the inputs.

    Args:
        examples: Inputs with references.
        a: One system's texts, or results of `generate`.
        b: The other's.
        recipe: As for `evaluate`.
        metrics: As for `evaluate`.
        resamples: How often to draw the inputs again, with replacement.
        seed: Fixes the draws.

    Returns:
        `count`, `resamples`, `seed`, and under each metric's name: `a`, `b` and `difference` (a less b), each a
        `score` with the `low` and `high` ends of its 95% interval; the two-sided `p_value`; `better` (`"a"`, `"b"`,
        or `None` if the difference may be chance); and `signature`.
    """
    rules, names = plan_scoring(examples, recipe, metrics)
    if resamples < FEWEST_RESAMPLES or seed < 0:
        raise InputError(f"resamples must be at least {FEWEST_RESAMPLES} and seed at least 0; got {resamples}, {seed}.")
    systems = [checked_texts(texts, len(examples)) for texts in (a, b)]
    result = Comparison(count=len(examples), resamples=resamples, seed=seed)
    for name in names:
        measures = [measure(name, examples, texts, rules) for texts in systems]
        first, second = (_resample(name, measured, resamples, seed) for measured in measures)
        difference = first - second
        # Twice the share of resamples on the rarer side of zero, so that it agrees with the interval.
        contrary = min(np.sum(difference[1:] <= 0), np.sum(difference[1:] >= 0))
        p_value = min(1, 2 * (1 + contrary) / (1 + resamples))
        leader = "a" if (difference[0] < 0) == (name in LOWER_IS_BETTER) else "b"
        result[name] = {
            "a": _interval(first),
            "b": _interval(second),
            "difference": _interval(difference),
            "p_value": float(p_value),
            "better": leader if p_value < ALPHA and len(examples) >= FEWEST_INPUTS else None,
            "signature": measures[0].signature,
        }
    return result


def _resample(name: str, measured: Measure, resamples: int, seed: int) -> np.ndarray:
    """Return the score on the data, then on each resample. One seed gives both systems the same draws."""
    count, random = len(measured.statistics), np.random.default_rng(seed)
    drawn = (measured.over(random.integers(count, size=count))[name] for _ in range(resamples))
    return np.array([measured.over(range(count))[name], *drawn])


def _interval(scores: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(scores[1:], [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return {"score": float(scores[0]), "low": low, "high": high}

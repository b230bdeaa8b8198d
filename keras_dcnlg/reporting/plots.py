"""Plots, drawn without pyplot so that they need no display and leave a notebook's state alone."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from keras_dcnlg.training import Trial


def plot_sweep(trials: Sequence[Trial], path: str | Path | None = None) -> Figure:
    """Dev BLEU relative to the best against the number of leaves, with a line for each number of children."""
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for children in sorted({trial.children for trial in trials}):
        own = sorted((trial.leaves, trial.relative_bleu) for trial in trials if trial.children == children)
        if children:
            axes.plot(*zip(*own, strict=True), marker="o", label=f"{children} children")
        else:
            axes.axhline(own[0][1], color="grey", linestyle="--", label="the root alone")
    axes.set(xlabel="Leaves", ylabel="Dev BLEU, relative to the best")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    axes.legend()
    if path is not None:
        figure.savefig(path, dpi=150)
    return figure

"""Pictures of a hierarchy and of a sweep. Each is a matplotlib figure, which a notebook shows."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import matplotlib
import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.decomposition import PCA

from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.errors import InputError
from keras_dcnlg.figures import Picture, as_label
from keras_dcnlg.models import attention_maps
from keras_dcnlg.training import Trial


def plot_tree(ensemble: Ensemble) -> Picture:
    """Return the nodes, with areas by their number of inputs, and each leaf's typical relations."""
    tree, leaves = ensemble.tree, set(ensemble.leaves)
    rows = {node.path: float(row) for row, node in enumerate(node for node in tree if node.path in leaves)}
    figure = Picture(9, 0.6 + 0.36 * len(rows))
    axes, depth = figure.subplots(), max(node.depth for node in tree)
    for node in reversed(tree):
        children = [child for child in tree if child.parent == node.path]
        row = rows[node.path] = fmean(rows[child.path] for child in children) if children else rows[node.path]
        for child in children:
            axes.plot([node.depth, child.depth], [row, rows[child.path]], color="silver", zorder=1)
        area = 20 + 500 * node.inputs / max(tree[0].inputs, 1)
        axes.scatter(node.depth, row, area, color="tab:blue" if node.gain or node.corrections else "grey", zorder=2)
        if children:
            axes.annotate(node.path, (node.depth, row), (0, 14), textcoords="offset points", ha="center", fontsize=9)
        else:
            label = f"{node.path} ({node.inputs:,}): {as_label(', '.join(node.relations), 70)}"
            axes.annotate(label, (node.depth, row), (12, 0), textcoords="offset points", va="center", fontsize=9)
    axes.set(xlim=(-0.3, 3.2 * max(depth, 1)), ylim=(len(leaves) - 0.3, -1))
    axes.set_axis_off()
    return figure


def plot_clusters(ensemble: Ensemble, examples: Sequence[Example]) -> Picture:
    """Return the inputs' vectors on their two principal axes, coloured and labelled by the expert that each reaches."""
    if ensemble.hierarchy is None or len(examples) < 2:
        raise InputError("plot_clusters: needs an ensemble with a hierarchy, and two or more examples.")
    router, parts = ensemble.hierarchy.router, list(ensemble.root.preprocessor.parse(examples))
    points = PCA(2, random_state=0).fit_transform(router.vectors.of_all(parts))
    nodes, figure = router.route(parts), Picture(7, 5)
    axes, colours = figure.subplots(), matplotlib.colormaps["tab10"]
    for turn, node in enumerate(np.unique(nodes)):
        cluster = points[nodes == node]
        axes.scatter(cluster[:, 0], cluster[:, 1], 14, color=colours(turn % colours.N), alpha=0.6, linewidths=0)
        frame = {"boxstyle": "round", "facecolor": "white", "edgecolor": colours(turn % colours.N), "alpha": 0.85}
        middle = np.median(cluster, axis=0).tolist()
        axes.annotate(router.nodes[node].path, middle, ha="center", va="center", bbox=frame)
    axes.set(xticks=[], yticks=[], title="Inputs, by the expert that they reach")
    return figure


def plot_attention(ensemble: Ensemble, example: Example) -> Picture:
    """Return a heat map of where the input's expert looks as it writes. A memory network has one for each hop."""
    (result,) = ensemble.generate([example])
    return attention_maps(ensemble.model_of(result.expert), example, result.text).figure()


def plot_sweep(trials: Sequence[Trial], path: str | Path | None = None) -> Picture:
    """Return dev BLEU relative to the best against the number of leaves, with a line for each number of children."""
    figure = Picture(6.4, 4)
    axes = figure.subplots()
    for children in sorted({trial.children for trial in trials}):
        curve = sorted((trial.leaves, trial.relative_bleu) for trial in trials if trial.children == children)
        if children:
            axes.plot(*zip(*curve, strict=True), marker="o", label=f"{children} children")
        else:
            axes.axhline(curve[0][1], color="grey", linestyle="--", label="the root alone")
    axes.set(xlabel="Leaves", ylabel="Dev BLEU, relative to the best")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    axes.legend()
    if path is not None:
        figure.savefig(path, dpi=150)
    return figure

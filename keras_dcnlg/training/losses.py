"""An ensemble's loss on examples that it did not learn from."""

from collections.abc import Sequence

import numpy as np

from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Ensemble, Hierarchy
from keras_dcnlg.training.cluster import mirrored_strategy
from keras_dcnlg.training.tuner import Tuner


def dev_loss(ensemble: Ensemble, examples: Sequence[Example]) -> float:
    """The negative log-likelihood for each token, with each example under the expert that it reaches."""
    prep, config = ensemble.root.preprocessor, ensemble.config.hierarchy
    hierarchy = ensemble.hierarchy or Hierarchy.of_root(ensemble.root, config.experts)
    tuner, pairs = Tuner(ensemble.root, config, 1, mirrored_strategy()), prep.pairs(examples)
    nodes = hierarchy.router.route(prep.parse(examples))
    losses, tokens = [], []
    for node in np.unique(nodes[pairs.example]):
        own = pairs.of_examples(np.flatnonzero(nodes == node))
        tuner.become(hierarchy.weights_of(hierarchy.paths[node]), 0)
        losses.append(tuner.dev_loss(own))
        tokens.append(own.lengths("target").sum())
    return float(np.average(losses, weights=tokens))

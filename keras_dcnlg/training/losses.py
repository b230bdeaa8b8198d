"""An ensemble's loss on examples that it did not learn from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import tensorflow as tf

from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.inference.hierarchy import owned_weights
from keras_dcnlg.models import Generator
from keras_dcnlg.tensors.ops import floats
from keras_dcnlg.tensors.tracing import few_passes, traced
from keras_dcnlg.tensors.types import Batch
from keras_dcnlg.training.hierarchy.tuner import DEV_BATCH_SIZE


def dev_loss(ensemble: Ensemble, examples: Sequence[Example]) -> float:
    """Return the negative log-likelihood for each token, with each example under the expert that it reaches."""
    loss, tokens = input_losses(ensemble, examples).sum(axis=0)
    return float(loss / tokens)


def input_losses(ensemble: Ensemble, examples: Sequence[Example]) -> np.ndarray:
    """Return `[examples, 2]`: the negative log-likelihood of each one's references, and their number of tokens."""
    prep, hierarchy = ensemble.root.preprocessor, ensemble.as_hierarchy()
    nodes, totals = hierarchy.router.route(prep.parse(examples)), np.zeros((len(examples), 2))
    families, experts = np.array(hierarchy.family_of)[nodes], np.array(hierarchy.expert_of)[nodes]
    for family in np.unique(families):
        model = ensemble.roots[family].clone()
        pairs = model.pairs(examples)
        signature = pairs.dataset(DEV_BATCH_SIZE).element_spec[:1]
        row_totals = traced(partial(_row_totals, model), signature)
        for expert in np.unique(experts[pairs.example][families[pairs.example] == family]):
            for key, weight in owned_weights(model, hierarchy.kind).items():
                weight.assign(hierarchy.stacks[family][key][expert])
            expert_pairs = pairs.of_examples(np.flatnonzero((families == family) & (experts == expert)))
            order = np.argsort(expert_pairs.lengths("target"), kind="stable")
            for rows in np.split(order, range(DEV_BATCH_SIZE, len(order), DEV_BATCH_SIZE)):
                with few_passes():
                    np.add.at(totals, expert_pairs.example[rows], row_totals(expert_pairs.batch(rows)))
    return totals


def _row_totals(model: Generator, batch: Batch) -> tf.Tensor:
    _, nll, mask = model.text_losses(batch, model(batch))
    return tf.reduce_sum(tf.stack([nll, floats(mask)], axis=-1), axis=1)

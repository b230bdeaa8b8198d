"""An ensemble's loss on examples that it did not learn from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import tensorflow as tf

from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.ensemble.hierarchy import owned_weights
from keras_dcnlg.models import Generator
from keras_dcnlg.models.loss import token_losses
from keras_dcnlg.text.pair_store import Batch
from keras_dcnlg.training.tuner import DEV_BATCH_SIZE


def dev_loss(ensemble: Ensemble, examples: Sequence[Example]) -> float:
    """The negative log-likelihood for each token, with each example under the expert that it reaches."""
    loss, tokens = input_losses(ensemble, examples).sum(axis=0)
    return float(loss / tokens)


def input_losses(ensemble: Ensemble, examples: Sequence[Example]) -> np.ndarray:
    """`[examples, 2]`: the negative log-likelihood of each one's references, and their number of tokens."""
    prep, hierarchy = ensemble.root.preprocessor, ensemble.as_hierarchy()
    pairs = prep.pairs(examples)
    nodes, losses = hierarchy.router.route(prep.parse(examples)), np.zeros(len(examples))
    families, experts = np.array(hierarchy.family_of)[nodes], np.array(hierarchy.expert_of)[nodes]
    for family in np.unique(families[pairs.example]):
        model, signature = ensemble.roots[family].clone(), pairs.dataset(DEV_BATCH_SIZE).element_spec[:1]
        row_losses = tf.function(partial(_row_losses, model), input_signature=signature, autograph=False)
        for expert in np.unique(experts[pairs.example][families[pairs.example] == family]):
            for key, weight in owned_weights(model, hierarchy.kind).items():
                weight.assign(hierarchy.stacks[family][key][expert])
            own = pairs.of_examples(np.flatnonzero((families == family) & (experts == expert)))
            order = np.argsort(own.lengths("target"), kind="stable")
            for rows in np.split(order, range(DEV_BATCH_SIZE, len(order), DEV_BATCH_SIZE)):
                np.add.at(losses, own.example[rows], row_losses(own.batch(rows)))
    return np.stack([losses, np.bincount(pairs.example, pairs.lengths("target"), len(examples))], axis=1)


def _row_losses(model: Generator, batch: Batch) -> tf.Tensor:
    return tf.reduce_sum(token_losses(model(batch), batch["target"], batch["source"] | batch["forms"])[0], axis=1)

"""An ensemble's loss on examples that it did not learn from."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_dcnlg.data import Example
from keras_dcnlg.ensemble import Ensemble, Hierarchy
from keras_dcnlg.ensemble.hierarchy import owned_weights
from keras_dcnlg.models.loss import token_losses
from keras_dcnlg.text.batches import Batch, Pairs
from keras_dcnlg.training.tuner import DEV_BATCH_SIZE


def dev_loss(ensemble: Ensemble, examples: Sequence[Example]) -> float:
    """The negative log-likelihood for each token, with each example under the expert that it reaches."""
    loss, tokens = input_losses(ensemble, examples).sum(axis=0)
    return float(loss / tokens)


def input_losses(ensemble: Ensemble, examples: Sequence[Example]) -> np.ndarray:
    """`[examples, 2]`: the negative log-likelihood of each one's references, and their number of tokens."""
    model = ensemble.root.clone()
    hierarchy = ensemble.hierarchy or Hierarchy.of_root(model, ensemble.config.hierarchy.experts)
    pairs = model.preprocessor.pairs(examples)
    origins = {"origin": {"example": tf.RaggedTensor.from_tensor(pairs.example[:, None].astype("int32"))}}
    pairs = Pairs(pairs.features | origins, pairs.example, pairs.weights)

    @tf.function(input_signature=pairs.dataset(DEV_BATCH_SIZE).element_spec[:1], autograph=False)
    def row_losses(batch: Batch) -> tf.Tensor:
        return tf.reduce_sum(token_losses(model(batch), batch["target"], batch["source"] | batch["forms"])[0], axis=1)

    experts = np.array(hierarchy.expert_of)[hierarchy.router.route(model.preprocessor.parse(examples))]
    losses = np.zeros(len(examples))
    for expert in np.unique(experts[pairs.example]):
        for key, weight in owned_weights(model, hierarchy.kind).items():
            weight.assign(hierarchy.stacks[key][expert])
        for batch, *_ in pairs.of_examples(np.flatnonzero(experts == expert)).dataset(DEV_BATCH_SIZE, shuffle=False):
            np.add.at(losses, batch["origin"]["example"][:, 0], row_losses(batch))
    return np.stack([losses, np.bincount(pairs.example, pairs.lengths("target"), len(examples))], axis=1)

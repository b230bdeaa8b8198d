"""Train T5's planner by itself, and steer T5 through its plan. From a few examples T5 does not learn to keep its place.

Its attention to the prompt is drawn to the first fact that is not yet said, and that fact's values are favoured. The
same biases hold in training and in search.
"""

import math
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.layers import Planner
from keras_dcnlg.models.fitting import TextModel
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.tensors.ops import floats, ints
from keras_dcnlg.tensors.types import Batch

BATCH_SIZE, LEARNING_RATE = 32, 1e-2
MIN_STEPS, MIN_EPOCHS = 100, 4
RELATION_DROPOUT = 0.3
ALWAYS = 1  # The turn of a token that is always in view. The first fact's is the next, and 0 is padding.
NEAR, FAR = 3.0, 8.0  # What attention pays, in nats, for the facts beside the current one, and for the others.
UNSAID, DUE = 2.0, 2.0  # The bonus for a value that is not yet said, and the further one if it is the current fact's.


class _PlanModel(TextModel):
    def __init__(self, planner: Planner, relation_dropout: float) -> None:
        super().__init__(name="plan_model", dtype=planner.dtype_policy)
        self.planner, self.relation_dropout, self.seeds = planner, relation_dropout, keras.random.SeedGenerator(0)
        self.built = True  # The planner is.

    def call(self, inputs: Batch) -> tf.Tensor:
        relations = inputs["triples"]["relation"]
        is_hidden = keras.random.uniform(tf.shape(relations), seed=self.seeds) < self.relation_dropout
        return self.planner(
            inputs["triples"] | {"relation": tf.where(is_hidden, tf.minimum(relations, UNKNOWN), relations)}
        )

    def compute_loss(self, x: Batch, y: Any, y_pred: tf.Tensor, sample_weight: tf.Tensor, **_: Any) -> tf.Tensor:
        return tf.reduce_mean(self.planner.plan_loss(x["triples"], y_pred) * sample_weight)


def fit_planner(planner: Planner, prep: Preprocessor, strategy: tf.distribute.Strategy) -> None:
    """Train the planner on the examples that the preprocessor was adapted to."""
    pairs = prep.pairs(prep.examples, prep.copies_for(prep.examples))
    steps = math.ceil(len(pairs) / BATCH_SIZE)
    epochs = max(MIN_EPOCHS, MIN_STEPS // steps)
    with strategy.scope():
        model = _PlanModel(planner, 0.0 if prep.table else RELATION_DROPOUT)
        model.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(LEARNING_RATE, epochs * steps)))
    model.fit(pairs.distributed(strategy, BATCH_SIZE), epochs=epochs, shuffle=False, verbose=0)


class Focus(NamedTuple):
    """Biases for each step or hypothesis."""

    attention: tf.Tensor  # [batch, 1, steps, prompt tokens]
    mentions: tf.Tensor  # [batch, steps, mentions]


def focus(said: tf.Tensor, ends: tf.Tensor, turns: tf.Tensor, keys: tf.Tensor) -> Focus:
    """Return the biases.

    Args:
        said: `[batch, steps, facts, 2]`: how often each planned fact's subject and object have been written.
        ends: `[batch, facts, 2]`: their keys, or 0 where there is nothing to write.
        turns: `[batch, tokens]`: for each token of the prompt, its fact's place in the plan, after `ALWAYS`.
        keys: `[batch, mentions]`.
    """
    lacking = ends[:, None] * ints(said == 0)
    is_left, last = tf.reduce_any(lacking > 0, axis=-1), tf.reduce_max(turns, axis=1)[:, None, None]
    places = ALWAYS + 1 + tf.range(tf.shape(ends)[1])
    # Once all is said, the current token is the prompt's end.
    current = tf.reduce_min(tf.where(is_left, places, last), axis=-1, keepdims=True)
    cost = (
        tf.gather([0.0, NEAR, FAR], tf.minimum(tf.abs(turns[:, None] - current), 2)) * floats(turns > ALWAYS)[:, None]
    )
    owed = floats(tf.reduce_any(lacking[..., None] == tf.where(keys > 0, keys, -1)[:, None, None, None], axis=3))
    is_due = tf.reduce_max(owed * floats(places == current)[..., None], axis=2)
    return Focus(-cost[:, None], UNSAID * tf.reduce_max(owed, axis=2) + DUE * is_due)

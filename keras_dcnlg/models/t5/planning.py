"""How T5's plans differ from the small models': its planner trains by itself, and a table's lists stay together."""

import math
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.layers import Planner
from keras_dcnlg.models.fitting import TextModel
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.tensors.ops import ints, segment_ids
from keras_dcnlg.tensors.types import Batch, Facts, Plan

BATCH_SIZE, LEARNING_RATE = 32, 1e-2  # The planner starts from random weights, so its rate is far above T5's.
MIN_STEPS, MIN_EPOCHS = 100, 4  # It trains for the longer of the two.
RELATION_DROPOUT = 0.3  # The share of the relations that it sees as unknown. A table has no new relations.


class _PlanModel(TextModel):
    """A planner as a model that `fit` can train."""

    def __init__(self, planner: Planner, relation_dropout: float) -> None:
        super().__init__(name="plan_model", dtype=planner.dtype_policy)
        self.planner, self.relation_dropout, self.seeds = planner, relation_dropout, keras.random.SeedGenerator(0)
        self.built = True  # The planner is already built.

    def call(self, inputs: Batch) -> tf.Tensor:
        relations = inputs["triples"]["relation"]
        is_hidden = keras.random.uniform(tf.shape(relations), seed=self.seeds) < self.relation_dropout
        relations = tf.where(is_hidden, tf.minimum(relations, UNKNOWN), relations)
        return self.planner(inputs["triples"] | {"relation": relations})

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


def with_lists_together(plan: Plan, triples: Facts) -> Plan:
    """Move all the facts of a relation up to its first one, and into that one's sentence: a, b, a becomes a, a, b."""
    length, is_planned = tf.shape(plan["step"])[1], plan["step"] > 0
    step, lists = tf.where(is_planned, plan["step"], length + 1), segment_ids(triples["same_relation"], length)
    start = tf.gather(tf.math.unsorted_segment_min(step, lists, tf.size(step)), lists)
    ranks = tf.argsort(tf.argsort(tf.where(is_planned, start, step) * (length + 2) + step, stable=True))
    return {"step": (1 + ranks) * ints(is_planned), "opens": plan["opens"] * ints(step == start)}

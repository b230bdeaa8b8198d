"""Train an expert on its corrections and on some of its earlier examples, with all that is shared frozen."""

from collections.abc import Sequence
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.amending import corrected_text, seen_by
from keras_dcnlg.analysis.learning import as_learnt
from keras_dcnlg.analysis.vocabulary import PAD
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.facts.featuriser import Featuriser
from keras_dcnlg.facts.policy import Policy
from keras_dcnlg.inference.hierarchy import Weights, owned_weights
from keras_dcnlg.models import Generator
from keras_dcnlg.models.growth import Growth, grow, unbanned
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.preprocessing.pairs import Pairs, PairStore
from keras_dcnlg.preprocessing.targets import PairIds, featurise_pairs
from keras_dcnlg.tensors.ops import ints, merged
from keras_dcnlg.tensors.types import Facts, Plan
from keras_dcnlg.training.hierarchy.tuner import Tuner
from keras_dcnlg.training.workers import mirrored_strategy

BATCH_SIZE = 16
LEARNING_RATES = {"subset": 2e-2, "full": 2e-3}  # By `hierarchy.experts`.
STEPS_FOR_EACH_TEXT, FEWEST_STEPS, MOST_STEPS = 2, 300, 2000  # The length of training, by the corrected texts.
MOST_EARLIER = 300  # Of the earlier inputs with the corrected facts, and of those without them.
SHARES = (0.35, 0.4, 0.25)  # Of the training pairs: the corrections, and those two kinds of earlier inputs.


class Corrector:
    """Trains an expert's own weights, and the rows that `preprocessor` adds to the root's shared tables.

    An added word is learnt by the first expert that uses it, and is then as frozen as the rest.

    Attributes:
        root: The root with the added rows.
    """

    def __init__(self, root: Generator, preprocessor: Preprocessor, config: Config) -> None:
        self.config = config
        self.root, growths = grow(root, preprocessor)
        indices = {id(weight): index for index, weight in enumerate(self.root.weights)}
        owned = {key: indices[id(weight)] for key, weight in owned_weights(self.root, config.hierarchy.experts).items()}
        self._growths = {key: growths[index] for key, index in owned.items() if index in growths}
        shared = [index for index in growths if index not in owned.values()]
        self._tuner = Tuner(self.root, config.hierarchy, 1, mirrored_strategy(), shared)
        self._tables = {index: _OnlyNewRows(self.root.weights[index], growths[index]) for index in shared}
        for index, constraint in self._tables.items():
            self._tuner.model.weights[index].constraint = constraint

    def grown(self, weights: Weights) -> Weights:
        """Return an expert's weights in the larger model, where it writes what it wrote before."""
        return {key: self._growths[key](array) if key in self._growths else array for key, array in weights.items()}

    def correct(self, weights: Weights, pairs: Pairs, callbacks: Sequence[keras.callbacks.Callback]) -> Weights:
        """Return an expert's weights after one pass over `pairs`."""
        written = np.concatenate([np.unique(batch["target"]["word"]) for batch in pairs.in_order()])
        tuner, words = self._tuner, np.setdiff1d(written, [PAD])
        tuner.reset_to({key: unbanned(array, words) for key, array in weights.items()}, self.config.seed)
        batches = pairs.distributed(tuner.strategy, BATCH_SIZE, seed=self.config.seed)
        peak, steps = LEARNING_RATES[self.config.hierarchy.experts], int(batches.cardinality)

        def decay(step: int, logs: object) -> None:
            tuner.model.optimizer.learning_rate = peak * (1 - step / steps)

        slowing = keras.callbacks.LambdaCallback(on_train_batch_begin=decay)
        tuner.model.fit(batches, callbacks=[slowing, *callbacks], shuffle=False, verbose=0)
        for index, table in self._tables.items():
            table.keep(tuner.model.weights[index], words)
        return tuner.weights()


class _OnlyNewRows(keras.constraints.Constraint):
    """Lets training change only a table's new rows: after each step it resets all others to those of `kept`."""

    def __init__(self, kept: keras.Variable, growth: Growth) -> None:
        self.kept, self.holds_words = kept, growth.holds_words
        self.is_open = tf.Variable(growth.is_new[:, None], trainable=False)

    def __call__(self, table: tf.Tensor) -> tf.Tensor:
        return tf.where(self.is_open, table, self.kept)

    def keep(self, table: keras.Variable, words: np.ndarray) -> None:
        """Copy the trained rows to the root's table, and freeze those of these words."""
        self.kept.assign(self(table.numpy()))
        if self.holds_words:
            self.is_open.assign(self.is_open & ~np.isin(np.arange(table.shape[0]), words)[:, None])


def draw_update_pairs(
    model: Generator,
    path: str,
    corrections: Sequence[Example],
    earlier: Sequence[Sequence[Example]],
    config: Config,
    pair_ids: PairIds | None,
) -> Pairs:
    """Return the training pairs for the expert at `path`, with repeats. `model` plans; `pair_ids` is the expert's."""
    prep, rng = model.preprocessor, np.random.default_rng(config.seed)
    samples = [[group[index] for index in rng.permutation(len(group))[:MOST_EARLIER]] for group in earlier]
    corrected, *old = ([text for texts in prep.align(group) for text in texts] for group in (corrections, *samples))
    alignments = [*corrected, *old[0], *old[1]]
    texts = [corrected_text(alignment, prep.vocabulary) for alignment in corrected]
    texts += [as_learnt(alignment, prep.vocabulary) for alignment in alignments[len(corrected) :]]
    policy = Policy(prep.vocabulary, config)

    def as_planned(triples: Facts, plan: Plan, rows: slice) -> Plan:
        """Replace a correction's plan with the frozen planner's, which is the one that it will be written from."""
        if rows.start >= len(corrected):
            return plan
        marked, said = policy(triples, tf.constant(False)), ints(plan["step"] > 0)
        marked = merged(marked, {name: marked[name] | said for name in ("required", "allowed")})
        planned = model.plan(marked, break_bias=config.decoding.break_bias)
        # The planner's rows for added relations are the branch's own, and learn the texts' plans.
        is_new = tf.reduce_any(triples["relation"] >= prep.featuriser.first_added_relation, axis=1)
        keeps = is_new | (rows.start + tf.range(tf.size(is_new)) >= len(corrected))
        return tf.nest.map_structure(partial(tf.where, keeps[:, None]), plan, planned)

    featuriser = Featuriser(seen_by(prep.vocabulary, path), prep.featuriser.is_table)
    store = PairStore(prep.fingerprint)
    for _, groups in featurise_pairs(alignments, texts, featuriser, prep.config, as_planned, own_ids=pair_ids):
        store.add(groups)
    count = BATCH_SIZE * min(max(STEPS_FOR_EACH_TEXT * len(corrected), FEWEST_STEPS), MOST_STEPS)
    shares = zip((corrected, *old), SHARES, strict=True)
    bounds = np.cumsum([share / len(group) for group, share in shares for _ in group])
    rows = np.searchsorted(bounds, (np.arange(count) + 0.5) / count * bounds[-1])
    return Pairs(store, np.arange(len(alignments)), np.ones(len(alignments))).of_rows(rows)

"""Choosing which triples to say, in which order, and where sentences break."""

from typing import Any

import tensorflow as tf

from keras_dcnlg.layers.base import Dense, Layer, build_for, saveable
from keras_dcnlg.layers.embeddings import SummedEmbedding
from keras_dcnlg.tensors.ops import draw, floats, ints, picked, segment_ids, take
from keras_dcnlg.tensors.types import IMPOSSIBLE, Facts, Plan

MAX_COUNT = 8  # Larger counts of triples share one embedding.
TIE = 1e-3  # Makes the first of two equal triples win. Otherwise rounding would decide, which depends on the batch.
GROUPS = 4  # The previous triple, its sentence, all that are said, and all that are left.
LINKS = 5  # Subject or object shared with a subject or an object, and the same relation.


@saveable
class Planner(Layer):
    """Picks the next triple from those left, with or without a sentence break, or stops.

    It sees relations, the shapes of values, and how triples are linked, but no names and no input order. Its cost
    grows with the number of triples times the length of the plan.

    Args:
        relation_count: The number of relation ids.
        shape_count: The number of shape ids.
        units: The hidden width.
        category_count: If above 0, the number of ids of a further feature `category`, such as a flag's value.

    Call arguments:
        triples: `[batch, triples]` ids `relation` (0 on padding) and `same_relation`; `[batch, triples, 2]` ids
            `entity` and `shape`; and the plan to follow, as each triple's `step` (from 1; 0 if left out) and `opens`.

    Returns:
        Float32 logits `[batch, steps + 1, 1 + 2 * triples]`: stop, then each triple continuing or opening a sentence.
    """

    def __init__(
        self, relation_count: int, shape_count: int, units: int = 32, category_count: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.relation_count, self.shape_count, self.category_count = relation_count, shape_count, category_count
        self.units = units
        self.supports_jit = False  # Its shapes depend on the plan.
        sizes = {"relation": relation_count, "subject_shape": shape_count, "object_shape": shape_count}
        sizes |= {"category": category_count} if category_count else {}
        self.of_triple = SummedEmbedding(sizes, units, name="of_triple")
        counts = dict.fromkeys(("sentence", "said", "left"), MAX_COUNT + 2)
        self.of_sizes = SummedEmbedding(counts, units, name="of_sizes")
        self.of_groups = Dense(2 * units, activation="tanh", name="of_groups")
        self.hidden = Dense(2 * units, activation="relu", name="hidden")
        self.choose = Dense(2, name="choose")
        self.stop = Dense(1, name="stop")

    def build(self, input_shape: Any = None) -> None:
        self.of_triple.build(None)
        self.of_sizes.build(None)
        build_for((GROUPS + 1) * self.units, self.of_groups)
        build_for(3 * self.units + 2 * GROUPS * LINKS, self.hidden)
        build_for(2 * self.units, self.choose, self.stop)

    def call(self, triples: Facts) -> tf.Tensor:
        self.check_ranks(relation=(triples["relation"], 2), step=(triples["step"], 2), entity=(triples["entity"], 3))
        return self._logits(triples, self._embed(triples), tf.range(tf.reduce_max(triples["step"]) + 1))

    def plan_loss(self, triples: Facts, logits: tf.Tensor) -> tf.Tensor:
        """Return `[batch]`: the negative log-likelihood of each row's plan, stop included."""
        said = tf.range(tf.shape(logits)[1])
        is_next = ints(triples["step"][:, None] == said[:, None] + 1)
        choice = 1 + 2 * tf.range(tf.shape(is_next)[2]) + triples["opens"]
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.reduce_sum(is_next * choice[:, None], -1), logits)
        return tf.reduce_sum(losses * floats(said <= tf.reduce_max(triples["step"], axis=1, keepdims=True)), axis=1)

    def plan(self, triples: Facts, chances: tf.Tensor | None = None, break_bias: float = 0.0) -> Plan:
        """Return a plan, as `step` and `opens`. It has every `required` triple, and only `allowed` ones.

        Each step takes the likeliest triple. With `chances`, `[batch, triples]` uniform numbers, it is sampled wherever
        its number is not negative. `break_bias` is added to the logit of opening a sentence, and never delays the stop.
        """
        vectors = self._embed(triples)
        batch, length = tf.shape(vectors)[0], tf.shape(vectors)[1]
        # A list's item waits for the one before it, so that a text keeps their order.
        before = tf.pad(triples["required"][:, :-1], [[0, 0], [1, 0]])
        waits = (triples.get("follows", 0) * before) > 0

        def extend(said: tf.Tensor, step: tf.Tensor, opens: tf.Tensor, going: tf.Tensor) -> tuple[tf.Tensor, ...]:
            logits = self._logits(triples | {"step": step, "opens": opens}, vectors, said[None])[:, 0]
            is_early = waits & (tf.pad(step[:, :-1], [[0, 0], [1, 0]]) == 0)
            is_open = (triples["allowed"] > 0) & ~is_early
            options = tf.where(is_open[..., None], tf.reshape(logits[:, 1:], [batch, length, 2]), IMPOSSIBLE)
            lacks_required = tf.reduce_any((triples["required"] > 0) & (step == 0), axis=1)
            going &= lacks_required | (tf.reduce_logsumexp(options, axis=[1, 2]) > logits[:, 0])
            options += [0.0, break_bias]
            scores = tf.reduce_logsumexp(options, axis=-1) - TIE * floats(tf.range(length))
            choice = tf.argmax(scores, axis=1, output_type=tf.int32)
            if chances is not None:
                choice = tf.where(chances[:, said] < 0, choice, draw(scores, chances[:, said]))
            chosen = tf.one_hot(choice, length, dtype=tf.int32) * ints(going)[:, None]
            breaks = ints((options[..., 1] > options[..., 0]) | (said == 0))
            return said + 1, step + chosen * (said + 1), opens + chosen * breaks, going

        empty = tf.zeros_like(triples["relation"])
        _, step, opens, _ = tf.while_loop(
            lambda said, step, opens, going: (said < length) & tf.reduce_any(going),
            extend,
            (tf.constant(0), empty, empty, tf.ones([batch], tf.bool)),
            shape_invariants=tuple(map(tf.TensorShape, ([], [None, None], [None, None], [None]))),
        )
        return {"step": step, "opens": opens}

    def _embed(self, triples: Facts) -> tf.Tensor:
        subject_shape, object_shape = tf.unstack(triples["shape"], 2, axis=-1)
        ids = picked(triples, self.of_triple.sizes.keys() & {"relation", "category"})
        return self.of_triple(ids | {"subject_shape": subject_shape, "object_shape": object_shape})

    def _logits(self, triples: Facts, vectors: tf.Tensor, said: tf.Tensor) -> tf.Tensor:
        """Return the logits after each number of steps in `said`."""
        step, said = triples["step"][:, None], said[:, None]
        done = (step > 0) & (step <= said)  # [batch, steps, triples]
        left = (triples["relation"][:, None] > 0) & ~done
        sentence_start = tf.reduce_max(step * ints(done) * triples["opens"][:, None], axis=-1, keepdims=True)
        groups = floats(tf.stack([done & (step == said), done & (step >= sentence_start), done, left], axis=2))
        batch, steps, _, length = tf.unstack(tf.shape(groups))

        sizes = tf.reduce_sum(groups, axis=-1)
        means = tf.einsum("bsgn,bnu->bsgu", self.cast(groups / tf.maximum(sizes, 1.0)[..., None]), vectors)
        _, in_sentence, in_said, in_left = tf.unstack(1 + tf.minimum(ints(sizes), MAX_COUNT), GROUPS, axis=-1)
        counts = self.of_sizes({"sentence": in_sentence, "said": in_said, "left": in_left})
        summary = self.of_groups(tf.concat([tf.reshape(means, [batch, steps, GROUPS * self.units]), counts], -1))
        query, context = tf.split(summary[:, :, None], 2, axis=-1)

        links = self.cast(_count_links(triples, groups))
        candidates, zeros = vectors[:, None], tf.zeros([batch, steps, length, self.units], vectors.dtype)
        features = [candidates + zeros, context + zeros, candidates * query, tf.sign(links), tf.math.log1p(links)]
        hidden = self.hidden(tf.concat(features, axis=-1))
        options = tf.where(left[..., None], floats(self.choose(hidden)), IMPOSSIBLE)
        stop = floats(self.stop(tf.reduce_max(hidden * self.cast(left)[..., None], axis=2)))
        return tf.concat([stop, tf.reshape(options, [batch, steps, 2 * length])], axis=-1)


def _count_links(triples: Facts, groups: tf.Tensor) -> tf.Tensor:
    """Return `[batch, steps, triples, GROUPS * LINKS]`: the number of each kind of link to each group."""
    batch, steps, _, length = tf.unstack(tf.shape(groups))
    members = tf.transpose(groups, [0, 3, 1, 2])
    subjects, objects = tf.unstack(triples["entity"], 2, axis=-1)
    relations, ends, links = triples["same_relation"], (subjects, objects), []
    for of_member, of_candidate in ((subjects, ends), (objects, ends), (relations, (relations,))):
        totals = tf.math.unsorted_segment_sum(members, segment_ids(of_member, 2 * length), batch * 2 * length)
        links += [take(tf.reshape(totals, [batch, 2 * length, steps, GROUPS]), ids) for ids in of_candidate]
    return tf.transpose(tf.concat(links, axis=-1), [0, 2, 1, 3])

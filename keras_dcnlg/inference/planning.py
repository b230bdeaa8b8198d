"""Make one or more plans for each input, cut long ones into segments, and keep the text that comes out best."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.facts.featuriser import links_of
from keras_dcnlg.facts.source import MAX_UNPLANNED
from keras_dcnlg.finishing.joining import said_values, whole_sentences
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.tensors.ops import (
    flat,
    floats,
    gather_rows,
    growing_loop,
    into_rows,
    ints,
    masked,
    merged,
    row_ids,
    segment_ids,
    sizes_of,
    take,
    uniforms_from,
    uniforms_if,
)
from keras_dcnlg.tensors.types import Facts, Plan, Planned, Written

FAULT = 1e3  # What a missing value or a cut costs a plan. It outweighs any difference in score.
SEGMENT_SIZE = 4  # In triples. Short segments lose the least.


def plan_inputs(
    root: Generator, facts: Facts, parts: tf.Tensor, seeds: tf.Tensor, sample: tf.Tensor, config: DecodingConfig
) -> tuple[tf.Tensor | None, Plan, tf.Tensor]:
    """Return, for each plan, the index of its input, the plan, and the seed for sampling its text.

    All the first plans come first, then all the second. A first plan is the likeliest, or with `sample` is drawn by
    the input and its seed. The others are drawn by the input alone. With one plan each, the indices are `None`.
    """
    batch, length, count = tf.shape(parts)[0], tf.shape(parts)[1], tf.where(sample, 1, config.plans)
    digests = digests_of(parts)
    seeds += digests
    if config.plans == 1:
        return None, root.plan(facts, uniforms_if(sample, seeds, length), config.break_bias), seeds
    other_seeds = tf.reshape(digests[None] + "/" + tf.as_string(tf.range(1, count))[:, None], [-1])
    uniforms = tf.concat([uniforms_if(sample, seeds, length), uniforms_from(other_seeds, tf.range(length))], 0)
    inputs = tf.tile(tf.range(batch), [count])
    return inputs, root.plan(gather_rows(facts, inputs), uniforms, config.break_bias), tf.gather(seeds, inputs)


def digests_of(parts: tf.Tensor) -> tf.Tensor:
    """Return a string for each input, by which it gets random numbers of its own."""
    return tf.as_string(tf.strings.to_hash_bucket_fast(tf.strings.reduce_join(parts, axis=[1, 2]), 2**62))


def best_of_plans(facts: Facts, written: Written, batch: tf.Tensor) -> Written:
    """Return the texts of each input's best plan, from rows in the order of `plan_inputs`.

    A plan is judged by its first text: the fewest faults, then the highest score.
    """

    def best() -> tf.Tensor:
        pieces, score, truncated = tf.nest.map_structure(lambda cells: cells[:, 0], written)
        unsaid = ~said_values(facts, pieces) & (facts["required"] > 0)[..., None]
        merit = score - FAULT * (tf.reduce_sum(floats(unsaid), axis=[1, 2]) + floats(truncated))
        return tf.argmax(tf.reshape(merit, [-1, batch]), axis=0, output_type=tf.int32) * batch + tf.range(batch)

    return gather_rows(written, tf.cond(tf.shape(written.score)[0] > batch, best, lambda: tf.range(batch)))


def cut_into_segments(
    root: Generator, planned: Planned, longest: tf.Tensor, break_bias: float
) -> tuple[tf.Tensor, Planned]:
    """Return each segment's row in the batch, and the segments. Every row has at least one, and they stand in order.

    A plan of up to its row's `longest` steps is one segment, which also has the unplanned facts that are `shown`. A
    longer one is dealt into small segments about one subject each, and those are planned afresh. Each unlinked part
    of an input is a segment too, unless training showed such inputs: a model that has seen none makes a link up.
    """
    is_long = (tf.reduce_max(planned.plan["step"], axis=1) > longest) & root.preprocessor.config.plan
    vocabulary = root.preprocessor.vocabulary
    size = min(SEGMENT_SIZE, vocabulary.longest_plan)
    entity = planned.facts["entity"]
    entity = tf.where(planned.facts["shown"][..., None] > 0, entity, entity[..., :1])  # What it cannot see is no link.
    parts = tf.zeros_like(entity[..., 0]) if vocabulary.has_unlinked_facts else _linked_parts(entity)
    rows, facts, plan = _segments(
        planned.facts, planned.plan, parts, is_long[:, None], size, root.preprocessor.config.plans_order
    )
    if root.preprocessor.config.plan:
        has_several = tf.math.unsorted_segment_sum(tf.ones_like(rows), rows, tf.size(is_long)) > 1
        is_cut = tf.gather(is_long | has_several, rows)[:, None]
        afresh = tf.cond(tf.reduce_any(is_cut), lambda: root.plan(facts, break_bias=break_bias), lambda: plan)
        plan = tf.nest.map_structure(partial(tf.where, is_cut), afresh, plan)
    context, expert, pronouns, seed = gather_rows(planned[2:], rows)
    return rows, Planned(facts, plan, context, expert, pronouns, seed + facts["name"][:, 0, 1])


def join_segments(written: Written, rows: tf.Tensor, batch: tf.Tensor, strict: tf.Tensor) -> Written:
    """Put the texts of each row's segments end to end, giving `batch` rows.

    A truncated one keeps only its whole sentences. One that has none is kept as it is, unless `strict`.
    """
    count, pieces = tf.shape(written.score)[1], written.pieces
    is_whole = whole_sentences(pieces)
    is_cut = written.truncated & (strict | tf.reduce_any(is_whole, axis=-1))
    kept = (pieces["text"] != "") & (is_whole | ~is_cut[..., None])

    texts = rows[:, None] * count + tf.range(count)
    cells = tf.where(kept)
    cells = tf.gather(cells, tf.argsort(tf.gather_nd(texts, cells[:, :2]), stable=True))

    def joined(strings: tf.Tensor) -> tf.Tensor:
        by_text = into_rows(tf.gather_nd(strings, cells), tf.gather_nd(texts, cells[:, :2]), batch * count, "")
        return tf.reshape(by_text, [batch, count, -1])

    return Written(
        tf.nest.map_structure(joined, pieces),
        tf.math.unsorted_segment_mean(written.score, rows, batch),
        tf.math.unsorted_segment_max(ints(written.truncated), rows, batch) > 0,
    )


def _linked_parts(entity: tf.Tensor) -> tf.Tensor:
    """Return `[batch, facts]` numbers that are equal wherever a chain of shared values links two facts."""
    size = 2 * tf.shape(entity)[1]
    ends = tf.reshape(segment_ids(flat(entity), size), tf.shape(entity))

    def spread(parts: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        least = tf.math.unsorted_segment_min(tf.stack([parts, parts], axis=-1), ends, size * tf.shape(entity)[0])
        return tf.ensure_shape(tf.reduce_min(tf.gather(least, ends), axis=-1), [None, None]), parts

    first = entity[..., 0]
    return growing_loop(lambda now, before: tf.reduce_any(now != before), spread, first, first - 1)[0]


def _segments(
    triples: Facts, plan: Plan, parts: tf.Tensor, is_long: tf.Tensor, size: int, plans_order: bool
) -> tuple[tf.Tensor, Facts, Plan]:
    """Return each segment's row, facts and plan. A long row's segments have at most `size` facts.

    With a `size` of 2, the long plan [Osvik a, Kel b, Osvik c, Osvik d] becomes [Osvik a, Osvik c], [Osvik d] and
    [Kel b]: a subject's facts stay together, in even shares, and subjects keep the order in which they first came.
    Without `plans_order`, a segment's facts stand as in the input, which is how the model saw them in training.
    """
    batch, length = tf.shape(plan["step"])[0], tf.shape(plan["step"])[1]
    place = tf.range(length)[None] + tf.zeros_like(plan["step"])
    is_planned = plan["step"] > 0
    # Facts of one group may share a segment.
    group = segment_ids(tf.where(is_long, triples["entity"][..., 0], parts), 2 * length)

    def over_group(reduce: Callable[..., tf.Tensor], cells: tf.Tensor) -> tf.Tensor:
        return tf.gather(reduce(cells, group, 2 * length * batch), group)

    turn = tf.where(is_planned, plan["step"], length + 2 - triples["shown"])
    start = tf.where(is_long & ~is_planned, turn, over_group(tf.math.unsorted_segment_min, turn))
    order = tf.argsort(tf.cast(start, tf.int64) * tf.cast(length + 3, tf.int64) + tf.cast(turn, tf.int64), stable=True)
    within = place - take(over_group(tf.math.unsorted_segment_min, tf.argsort(order)), order)
    total = take(over_group(tf.math.unsorted_segment_sum, ints(is_planned)), order)
    is_planned, shares = take(is_planned, order), tf.where(is_long, (total + size - 1) // size, 1)
    starts = is_planned & (within * shares % tf.maximum(total, 1) < shares)
    segment = tf.maximum(tf.cumsum(ints(starts), axis=1) - 1, 0)

    has_room = ~is_long & (within < total + MAX_UNPLANNED) & ((total > 0) | ~is_planned[:, :1])
    kept = (is_planned | has_room) & (take(triples["shown"], order) > 0) | (place == 0)
    sizes = tf.reduce_max(segment * ints(kept), axis=1) + 1
    rows = row_ids(tf.RaggedTensor.from_row_lengths(tf.range(tf.reduce_sum(sizes)), sizes, validate=False))
    ids = masked(segment + tf.cumsum(sizes, exclusive=True)[:, None], kept)

    def by_segment(cells: tf.Tensor, blank: int) -> tf.Tensor:
        return into_rows(masked(cells, kept), ids, tf.size(rows), blank)

    index, count = by_segment(segment_ids(order, length), -1) + 1, batch * length  # 0 is a blank fact.

    def pick(cells: tf.Tensor) -> tf.Tensor:
        rest = cells.shape[2:]
        each = tf.reshape(cells, [count, *(rest if rest.is_fully_defined() else sizes_of(cells)[2:])])
        blank = "" if cells.dtype == tf.string else 0
        return tf.gather(tf.pad(each, [[1, 0]] + [[0, 0]] * len(rest), constant_values=blank), index)

    planned = by_segment(ints(is_planned), 0)
    steps = Plan(step=tf.cumsum(planned, axis=1) * planned, opens=by_segment(take(plan["opens"], order), 0) * planned)
    if not plans_order:
        as_input = tf.argsort(tf.where(index > 0, index, count + 1))
        index, steps = tf.nest.map_structure(lambda cells: take(cells, as_input), (index, steps))
    facts = tf.nest.map_structure(pick, triples)
    return (
        rows,
        merged(facts, links_of(facts["value"], facts["relation_name"]), {"required": tf.sign(steps["step"])}),
        steps,
    )

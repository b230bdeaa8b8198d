"""Cut a plan that is longer than any that training showed into segments that are written one by one."""

from collections.abc import Callable

import tensorflow as tf

from keras_dcnlg.text.featuriser import links_of
from keras_dcnlg.text.ops import Features, into_rows, ints, segment_ids, take
from keras_dcnlg.text.source import MAX_UNPLANNED

SEGMENT_SIZE = 4  # In triples. Short segments lose the least.


def cut_plans(
    triples: Features, plan: Features, longest: int | None, learnt: tf.Tensor
) -> tuple[tf.Tensor, Features, Features]:
    """Each segment's row in the batch, its triples and its plan. Every row has a segment, and they stand in order.

    A plan of up to `longest` steps, or as many as the row's expert has `learnt` since, is one segment, which also has
    the unplanned triples that are `shown`. A longer one is dealt into small segments about one subject each; these
    are marked `cut`, as they need planning afresh.
    """
    batch, length = tf.shape(plan["step"])[0], tf.shape(plan["step"])[1]
    place = tf.range(length)[None] + tf.zeros_like(plan["step"])
    count = tf.reduce_max(plan["step"], axis=1, keepdims=True)
    is_long, size = count > tf.maximum(longest or length, learnt[:, None]), min(SEGMENT_SIZE, longest or 1)

    def over_subject(reduce: Callable[..., tf.Tensor], cells: tf.Tensor) -> tf.Tensor:
        subject = segment_ids(triples["entity"][..., 0], 2 * length)
        return tf.gather(reduce(cells, subject, 2 * length * batch), subject)

    turn = tf.where(plan["step"] > 0, plan["step"], length + 2 - triples["shown"])
    group = tf.where(is_long & (plan["step"] > 0), over_subject(tf.math.unsorted_segment_min, turn), turn)
    order = tf.argsort(tf.cast(group, tf.int64) * tf.cast(length + 3, tf.int64) + tf.cast(turn, tf.int64), stable=True)
    first = take(over_subject(tf.math.unsorted_segment_min, tf.argsort(order)), order)
    total = tf.maximum(take(over_subject(tf.math.unsorted_segment_sum, ints(plan["step"] > 0)), order), 1)
    shares = (total + size - 1) // size
    starts = (place - first) * shares % total < shares
    segment = ints(is_long) * (tf.cumsum(ints(starts), axis=1) - 1)

    kept = (place < count + tf.where(is_long, 0, MAX_UNPLANNED)) & (take(triples["shown"], order) > 0) | (place == 0)
    sizes = tf.reduce_max(segment * ints(kept), axis=1) + 1
    rows = tf.repeat(tf.range(batch), sizes)
    ids = tf.boolean_mask(segment + tf.cumsum(sizes, exclusive=True)[:, None], kept)

    def by_segment(cells: tf.Tensor, blank: int) -> tf.Tensor:
        return into_rows(tf.boolean_mask(cells, kept), ids, tf.size(rows), blank)

    index = by_segment(order + length * tf.range(batch)[:, None], -1) + 1

    def pick(cells: tf.Tensor) -> tf.Tensor:
        cells = tf.reshape(cells, [batch * length, *cells.shape[2:]])
        return tf.gather(tf.concat([tf.zeros_like(cells[:1]), cells], axis=0), index)

    planned = by_segment(ints(place < count), 0)
    steps = {"step": tf.cumsum(planned, axis=1) * planned, "opens": by_segment(take(plan["opens"], order), 0) * planned}
    steps["cut"] = tf.gather(is_long, rows)
    parts = {name: pick(cells) for name, cells in triples.items()}
    return rows, parts | links_of(parts["value"], parts["relation_name"]) | {"required": planned}, steps


def join_segments(pieces: Features, kept: tf.Tensor, texts: tf.Tensor, count: tf.Tensor) -> Features:
    """Put the `kept` pieces of the segments end to end, in the rows that `texts` names in ascending order."""
    rows = tf.gather(texts, tf.where(kept)[:, 0])
    return {name: into_rows(tf.boolean_mask(cells, kept), rows, count, "") for name, cells in pieces.items()}

"""Answer a batch in groups of like size, with only some columns, or within a limit on words."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import tensorflow as tf

from keras_dcnlg.facts.parsing import NOTHING_TO_SAY
from keras_dcnlg.tensors.ops import gather_rows, growing_loop, ints, merged, take, true_first
from keras_dcnlg.tensors.types import Facts, Tensors
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.keys_tf import column_keys

GROUPS_AT_ONCE = 4
ALL_FACTS = 2**20
# What an attempt returns for `within_length`: the words of its first text before any cut, and the facts in it.
LENGTH = {"words": tf.TensorSpec([None], tf.int32), "facts": tf.TensorSpec([None], tf.int32)}


def in_groups(
    answer: Callable[[tf.Tensor], Tensors], requests: tf.Tensor, outputs: Mapping[str, tf.TensorSpec], size: int
) -> Tensors:
    """Call `answer` with the indices of each group, and put its `[rows, ...]` results in the requests' order.

    A group has `size` lines, with padding. A longer request is a group of its own.
    """
    lines = 1 + tf.strings.length(requests) - tf.strings.length(tf.strings.regex_replace(requests, "\n", ""))
    order = tf.argsort(lines, direction="DESCENDING", stable=True)

    def answer_group(
        turn: tf.Tensor, start: tf.Tensor, found: dict[str, tf.TensorArray]
    ) -> tuple[tf.Tensor, tf.Tensor, dict[str, tf.TensorArray]]:
        end = start + tf.maximum(size // lines[order[start]], 1)
        return turn + 1, end, {name: found[name].write(turn, cells) for name, cells in answer(order[start:end]).items()}

    empty = {
        name: tf.TensorArray(spec.dtype, 0, dynamic_size=True, infer_shape=False, element_shape=spec.shape)
        for name, spec in outputs.items()
    }
    *_, found = tf.while_loop(
        lambda _, start, __: start < tf.size(order), answer_group, (0, 0, empty), parallel_iterations=GROUPS_AT_ONCE
    )
    back = tf.math.invert_permutation(order)
    return {name: tf.gather(cells.concat(), back) for name, cells in found.items()}


def with_only(parts: tf.Tensor, error: tf.Tensor, relations: Collection[str]) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the `[batch, facts, 3]` strings of these relations, and the rows' errors. A row with none has one."""
    kept = tf.reduce_any(column_keys(parts[..., 1])[..., None] == sorted(map(column_key, relations)), axis=-1)
    has_none = ~tf.reduce_any(kept, axis=1)
    kept |= has_none[:, None] & (tf.range(tf.shape(kept)[1]) == 0)  # Every row needs a fact to work on.
    parts = take(tf.where(kept[..., None], parts, ""), true_first(kept))
    return parts, tf.where(has_none & (error == ""), NOTHING_TO_SAY, error)


def with_room_for(facts: Facts, room: tf.Tensor, step: tf.Tensor) -> tuple[Facts, tf.Tensor]:
    """Return the facts with only each row's `room` most important left to say, and how many that is.

    The most `demanded` come first, and then those that texts usually say. Among equals, their `step` counts.
    """
    length = tf.shape(facts["owed"])[1]
    is_said, is_wanted = (step > 0) | (facts["owed"] > 0), facts["required"] + facts["owed"] > 0
    grade = 3 - ints(is_said) - ints(is_wanted) - facts["demanded"] * ints(is_said)
    order = tf.argsort(grade * (length + 2) + tf.where(step > 0, step, length + 1), stable=True)
    count = tf.reduce_sum(ints(is_said), axis=1)
    kept = ints((tf.argsort(order) < room[:, None]) | (count <= room)[:, None])
    marks = {name: facts[name] * kept for name in ("required", "allowed", "shown", "owed", "plain", "has_room")}
    return merged(facts, marks, {"no_room": ints(is_wanted) * (1 - kept)}), tf.minimum(count, room)


def within_length(answer: Callable[[tf.Tensor, tf.Tensor], Tensors], blank: Tensors, max_words: int) -> Tensors:
    """Call `answer` with some rows and the `room` of each, again and again with less, until their texts fit."""

    def shorten(rows: tf.Tensor, room: tf.Tensor, results: Tensors) -> tuple[Any, ...]:
        found = answer(rows, room)
        results = {name: tf.tensor_scatter_nd_update(results[name], rows[:, None], found[name]) for name in results}
        words, facts = found["words"], found["facts"]
        room = tf.minimum(facts - 1, 1 + facts * max_words // tf.maximum(words, 1))
        return *gather_rows((rows, room), tf.where((words > max_words) & (room > 0))[:, 0]), results

    rows = tf.range(tf.size(blank["words"]))
    return growing_loop(lambda rows, *_: tf.size(rows) > 0, shorten, rows, ALL_FACTS + 0 * rows, blank)[-1]

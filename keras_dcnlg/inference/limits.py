"""Say only some of an input's facts: those of some columns, or those that a limit on words leaves room for."""

from collections.abc import Collection

import tensorflow as tf

from keras_dcnlg.facts.parsing import NOTHING_TO_SAY
from keras_dcnlg.tensors.ops import ints, merged, take, true_first
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.keys_tf import column_keys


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

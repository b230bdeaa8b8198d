"""Making one or more plans for each input, and keeping the one whose text comes out best."""

import tensorflow as tf

from keras_dcnlg.config.sections import DecodingConfig
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.realisation.coverage import said_values
from keras_dcnlg.tensors.ops import floats, gather_rows, uniforms_from, uniforms_if
from keras_dcnlg.tensors.types import Facts, Plan, Written

FAULT = 1e3  # More than any difference in score.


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

"""Wording several plans for each input, and keeping the one that comes out best."""

import tensorflow as tf

from keras_dcnlg.text.ops import Features, chances_from, floats

FAULT = 1e3  # More than any difference in score.


def chances_of_other_plans(digests: tf.Tensor, plans: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    """`[(plans - 1) * batch, length]` numbers to draw plans by. An input's digest alone decides them."""
    seeds = digests[None] + "/" + tf.as_string(tf.range(1, plans))[:, None]
    return chances_from(tf.reshape(seeds, [-1]), tf.range(length))


def rows_of_best_plans(
    triples: Features, said: tf.Tensor, found: Features, batch: tf.Tensor, plans: tf.Tensor
) -> tf.Tensor:
    """`[batch, texts]`: the rows of each input's best plan, among rows in the order `[texts, plans, batch]`.

    A plan is judged by its first text: the fewest faults, then the highest score.
    """
    unsaid = tf.reduce_sum(floats(~said & (triples["required"] > 0)[..., None]), axis=[1, 2])
    merit = tf.reshape(found["score"] - FAULT * (unsaid + floats(found["truncated"])), [-1, plans, batch])
    best = tf.argmax(merit[0], axis=0, output_type=tf.int32)
    return (best * batch + tf.range(batch))[:, None] + plans * batch * tf.range(tf.shape(merit)[0])

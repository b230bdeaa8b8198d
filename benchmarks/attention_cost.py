"""How the encoders' cost grows with the input: milliseconds for one square table, forwards and backwards.

Usage: python benchmarks/attention_cost.py
"""

import statistics
import timeit

import numpy as np
from results import report

from keras_dcnlg.startup import load_tensorflow

load_tensorflow()
import tensorflow as tf  # noqa: E402

from keras_dcnlg import layers  # noqa: E402

SIDES, UNITS, ROUNDS = (8, 16, 32, 64), 64, 7
ENCODERS = {
    "SelfAtt": layers.SelfAttentionEncoder,
    "ReSAtt": layers.RestrictedAttentionEncoder,
    "LinkAtt": layers.LinkedAttentionEncoder,
}


def milliseconds(layer: layers.SelfAttentionEncoder, side: int) -> str:
    records = tf.random.normal([1, side * side, UNITS])
    cells = tf.constant([np.stack(np.divmod(np.arange(side * side), side), axis=-1)])
    links = [cells] if isinstance(layer, layers.LinkedAttentionEncoder) else []
    layer.build(records.shape)

    @tf.function
    def step(records: tf.Tensor, *links: tf.Tensor) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(layer(records, *links) ** 2)
        return tape.gradient(loss, layer.trainable_weights)

    times = timeit.repeat(lambda: step(records, *links), number=1, repeat=ROUNDS + 1)
    return f"{1000 * statistics.median(times[1:]):,.1f}"


def main() -> None:
    for name, kind in ENCODERS.items():
        report("attention", {"Records": name} | {f"{side * side:,}": milliseconds(kind(), side) for side in SIDES})


if __name__ == "__main__":
    main()

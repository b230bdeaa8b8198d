"""Search a batch whose rows belong to different experts."""

from collections.abc import Callable

import keras
import tensorflow as tf

from keras_dcnlg.decoding import Hypotheses
from keras_dcnlg.ensemble.hierarchy import Hierarchy
from keras_dcnlg.models import Generator
from keras_dcnlg.text.ops import Features


def search_by_expert(
    decode: Callable[..., Hypotheses],
    source: Features,
    node: tf.Tensor,
    root: Generator,
    hierarchy: Hierarchy,
    size: tuple[tf.Tensor | int, int],
) -> Hypotheses:
    """Run `decode(source, expert)` with the weights of each row's `node`. `size` is the beam and the most tokens."""
    experts, stacks = tf.gather(hierarchy.expert_of, node), hierarchy.stacks
    if hierarchy.kind == "subset":
        return decode(source, {key: tf.gather(stack, experts) for key, stack in stacks.items()})

    # Each full clone runs on its own rows. One traced decoder serves them all, with the weights swapped in.
    present, _ = tf.unique(experts)

    def decode_group(turn: tf.Tensor, results: Hypotheses) -> tuple[tf.Tensor, Hypotheses]:
        rows = tf.where(experts == present[turn])
        swapped = [(weight, tf.gather(stacks[key], present[turn])) for key, weight in root.text_weights.items()]
        with keras.StatelessScope(state_mapping=swapped):
            found = decode({name: tf.gather_nd(ids, rows) for name, ids in source.items()})
        return turn + 1, tf.nest.map_structure(
            lambda old, new: tf.tensor_scatter_nd_update(old, rows, new), results, found
        )

    shape = [tf.size(experts), size[0]]
    empty = Hypotheses(tf.zeros([*shape, size[1]], tf.int32), tf.zeros(shape), tf.zeros(shape, tf.bool))
    return tf.while_loop(lambda turn, _: turn < tf.size(present), decode_group, (0, empty), parallel_iterations=1)[1]

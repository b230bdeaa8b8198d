"""Answer a batch in groups of requests of like size, so that no short one is padded to a long one's length."""

from collections.abc import Callable, Mapping

import tensorflow as tf

from keras_dcnlg.tensors.types import Tensors

GROUPS_AT_ONCE = 4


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

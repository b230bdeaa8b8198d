"""Search a batch whose rows belong to different experts."""

from collections.abc import Callable
from functools import partial

import keras
import tensorflow as tf

from keras_dcnlg.decoding import Hypotheses
from keras_dcnlg.ensemble.hierarchy import Hierarchy
from keras_dcnlg.models import Generator
from keras_dcnlg.text.ops import Features, gather_rows

Size = tuple[tf.Tensor | int, int]  # The beam and the most tokens.


def search_by_expert(
    decode: Callable[..., Hypotheses],
    source: Features,
    node: tf.Tensor,
    root: Generator,
    hierarchy: Hierarchy,
    size: Size,
) -> Hypotheses:
    """Run `decode(model, source, expert)` with the model and the weights of each row's `node`."""
    experts = tf.gather(hierarchy.expert_of, node)

    def in_family(model: Generator, stacks: Features, source: Features, experts: tf.Tensor) -> Hypotheses:
        if hierarchy.kind == "subset":
            return decode(model, source, gather_rows(stacks, experts))
        return _search_clones(partial(decode, model), source, experts, model, stacks, size)

    if not hierarchy.other_roots:
        return in_family(root, hierarchy.stacks[0], source, experts)

    def add_family(results: Hypotheses, rows: tf.Tensor, model: Generator, stacks: Features) -> Hypotheses:
        def searched() -> Hypotheses:
            found = in_family(model, stacks, gather_rows(source, rows), tf.gather(experts, rows))
            return results.with_rows(rows, found)

        return tf.cond(tf.size(rows) > 0, searched, lambda: results)

    results, families = Hypotheses.blank(tf.size(node), *size), tf.gather(hierarchy.family_of, node)
    for family, (model, stacks) in enumerate(zip((root, *hierarchy.other_roots), hierarchy.stacks, strict=True)):
        results = add_family(results, tf.where(families == family)[:, 0], model, stacks)
    return results


def _search_clones(
    decode: Callable[[Features], Hypotheses],
    source: Features,
    experts: tf.Tensor,
    model: Generator,
    stacks: Features,
    size: Size,
) -> Hypotheses:
    """Each full clone runs on its own rows. One traced decoder serves them all, with the weights swapped in."""
    present, _ = tf.unique(experts)

    def decode_group(turn: tf.Tensor, results: Hypotheses) -> tuple[tf.Tensor, Hypotheses]:
        rows = tf.where(experts == present[turn])[:, 0]
        swapped = [(weight, tf.gather(stacks[key], present[turn])) for key, weight in model.text_weights.items()]
        with keras.StatelessScope(state_mapping=swapped):
            return turn + 1, results.with_rows(rows, decode(gather_rows(source, rows)))

    start = (0, Hypotheses.blank(tf.size(experts), *size))
    return tf.while_loop(lambda turn, _: turn < tf.size(present), decode_group, start, parallel_iterations=1)[1]

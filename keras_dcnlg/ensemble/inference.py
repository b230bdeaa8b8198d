"""The one inference function: parse, route, plan, search, realise. `generate` calls it and the export holds it."""

from collections.abc import Callable

import keras
import tensorflow as tf

from keras_dcnlg.config import Config
from keras_dcnlg.decoding import Hypothesis, search
from keras_dcnlg.decoding.choices import unwritten
from keras_dcnlg.ensemble.hierarchy import Hierarchy
from keras_dcnlg.layers.base import Expert
from keras_dcnlg.models import Generator
from keras_dcnlg.routing import ROOT
from keras_dcnlg.text.ops import Features, ints
from keras_dcnlg.text.parsing import parse_requests
from keras_dcnlg.text.realiser import realise
from keras_dcnlg.text.source import RELATION, VALUE_PREFIX, lay_out

TOKENS_PER_WORD = 4 / 3  # Room for punctuation.


def make_inference(root: Generator, hierarchy: Hierarchy | None, config: Config) -> Callable[..., Features]:
    """A `tf.function` of `[batch]` requests, a beam width, and whether to use the root alone."""
    preprocessor = root.preprocessor
    featuriser = preprocessor.featuriser
    max_tokens = config.decoding.max_tokens or round(preprocessor.config.max_words * TOKENS_PER_WORD) + 1

    signature = [tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int32), tf.TensorSpec([], tf.bool)]

    @tf.function(input_signature=signature, autograph=False)
    def infer(requests: tf.Tensor, beam: tf.Tensor, flat: tf.Tensor) -> Features:
        count = tf.size(requests)
        # An empty batch gets one row to work on, since several ops have no answer for none.
        parts, error = parse_requests(tf.concat([requests, [""]], 0)[: tf.maximum(count, 1)], preprocessor.config)
        triples = featuriser(parts)
        source, strings = lay_out(triples, root.plan(triples))

        def decode(rows: Features, expert: Expert | None = None) -> Hypothesis:
            return search(root, rows, beam, max_tokens, config.decoding.missing_penalty, expert)

        if hierarchy is None:
            path, best = tf.fill(tf.shape(error), ROOT), decode(source)
        else:
            node = tf.where(flat, 0, hierarchy.router(parts))
            path, experts = tf.gather(hierarchy.paths, node), tf.gather(hierarchy.expert_of, node)
            if hierarchy.kind == "subset":
                best = decode(source, {key: tf.gather(stack, experts) for key, stack in hierarchy.stacks.items()})
            else:
                best = _decode_by_group(decode, source, experts, root, hierarchy, max_tokens)

        fine = error == ""
        missing = unwritten(source, best.key[:, None])[:, 0] & (source["role"] != RELATION) & fine[:, None]
        outputs = {
            "text": tf.where(fine, realise(best.word, best.key, strings["text"], preprocessor.vocabulary), ""),
            "expert": tf.where(fine, path, ""),
            "score": tf.where(fine, best.score, 0.0),
            "truncated": fine & best.truncated,
            "error": error,
            "missing": tf.reduce_sum(ints(missing), axis=1),
            "missing_values": tf.where(missing, tf.strings.regex_replace(strings["name"], f"^{VALUE_PREFIX}", ""), ""),
        }
        return {name: tensor[:count] for name, tensor in outputs.items()}

    return infer


def _decode_by_group(
    decode: Callable[[Features], Hypothesis],
    source: Features,
    experts: tf.Tensor,
    root: Generator,
    hierarchy: Hierarchy,
    max_tokens: int,
) -> Hypothesis:
    """Run each full clone on its own rows. One traced decoder serves them all, with the weights swapped in."""
    present, _ = tf.unique(experts)

    def decode_group(turn: tf.Tensor, results: Hypothesis) -> tuple[tf.Tensor, Hypothesis]:
        rows = tf.where(experts == present[turn])
        swapped = [
            (weight, tf.gather(hierarchy.stacks[key], present[turn])) for key, weight in root.text_weights.items()
        ]
        with keras.StatelessScope(state_mapping=swapped):
            found = decode({name: tf.gather_nd(ids, rows) for name, ids in source.items()})
        return turn + 1, tf.nest.map_structure(
            lambda old, new: tf.tensor_scatter_nd_update(old, rows, new), results, found
        )

    batch = tf.size(experts)
    tokens = tf.zeros([batch, max_tokens], tf.int32)
    empty = Hypothesis(tokens, tokens, tf.zeros([batch]), tf.zeros([batch], tf.bool))
    return tf.while_loop(lambda turn, _: turn < tf.size(present), decode_group, (0, empty), parallel_iterations=1)[1]

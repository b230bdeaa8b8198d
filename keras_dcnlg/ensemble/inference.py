"""The one inference function: parse, route, plan, search, realise. `generate` calls it and the export holds it."""

from collections.abc import Callable

import keras
import tensorflow as tf

from keras_dcnlg.config import Config
from keras_dcnlg.decoding import Hypothesis, search
from keras_dcnlg.ensemble.hierarchy import Hierarchy
from keras_dcnlg.layers.base import Expert
from keras_dcnlg.models import Generator
from keras_dcnlg.routing import ROOT
from keras_dcnlg.text.ops import Features, ints, take
from keras_dcnlg.text.parsing import Parsed, parse_requests
from keras_dcnlg.text.realiser import realise
from keras_dcnlg.text.records import RecordParser
from keras_dcnlg.text.source import lay_out

TOKENS_PER_WORD = 4 / 3  # Room for punctuation.
_OPTIONS = [tf.TensorSpec([], tf.int32, "beam"), tf.TensorSpec([], tf.bool, "flat")]


class Inference:
    """Functions of `[batch]` strings, a beam width, and whether to use the root alone.

    Attributes:
        from_triples: Takes `subject | relation | object` lines.
        from_records: Takes `column | value` lines; `None` unless the model was trained on a table.
        tables: The lookup tables that they use.
    """

    def __init__(self, root: Generator, hierarchy: Hierarchy | None, config: Config) -> None:
        self.root, self.hierarchy, self.config = root, hierarchy, config
        self.max_tokens = config.decoding.max_tokens or round(config.data.max_words * TOKENS_PER_WORD) + 1
        self.tables = root.preprocessor.featuriser.tables + ([hierarchy.router.vectors.table] if hierarchy else [])
        parsed = [tf.TensorSpec([None, None, 3], tf.string), tf.TensorSpec([None], tf.string)]
        self._shared = tf.function(self._answer, input_signature=parsed + _OPTIONS, autograph=False)
        self.from_triples = self._behind(lambda requests: parse_requests(requests, config.data))
        self.from_records = None
        if config.data.columns:
            parser = RecordParser(config.data.columns, config.data)
            self.tables.append(parser.table)
            self.from_records = self._behind(parser)

    def _behind(self, parse: Callable[[tf.Tensor], Parsed]) -> Callable[..., Features]:
        @tf.function(input_signature=[tf.TensorSpec([None], tf.string), *_OPTIONS], autograph=False)
        def infer(requests: tf.Tensor, beam: tf.Tensor, flat: tf.Tensor) -> Features:
            count = tf.size(requests)
            # An empty batch gets one row to work on, since several ops have no answer for none.
            parsed = parse(tf.concat([requests, [""]], 0)[: tf.maximum(count, 1)])
            return {name: tensor[:count] for name, tensor in self._shared(*parsed, beam, flat).items()}

        return infer

    def _answer(self, parts: tf.Tensor, error: tf.Tensor, beam: tf.Tensor, flat: tf.Tensor) -> Features:
        root, hierarchy, preprocessor = self.root, self.hierarchy, self.root.preprocessor
        triples = preprocessor.featuriser(parts)
        source, strings = lay_out(triples, root.plan(triples))

        def decode(rows: Features, expert: Expert | None = None) -> Hypothesis:
            return search(root, rows, beam, self.max_tokens, self.config.decoding.missing_penalty, expert)

        if hierarchy is None:
            path, best = tf.fill(tf.shape(error), ROOT), decode(source)
        else:
            node = tf.where(flat, 0, hierarchy.router(parts))
            path, experts = tf.gather(hierarchy.paths, node), tf.gather(hierarchy.expert_of, node)
            if hierarchy.kind == "subset":
                best = decode(source, {key: tf.gather(stack, experts) for key, stack in hierarchy.stacks.items()})
            else:
                best = _decode_by_group(decode, source, experts, root, hierarchy, self.max_tokens)

        fine = error == ""
        missing = tf.where(fine[:, None], _missing_values(triples, source, best.key), "")
        return {
            "text": tf.where(fine, realise(best.word, best.key, strings["text"], preprocessor.vocabulary), ""),
            "expert": tf.where(fine, path, ""),
            "score": tf.where(fine, best.score, 0.0),
            "truncated": fine & best.truncated,
            "error": error,
            "missing": tf.reduce_sum(ints(missing != ""), axis=1),
            "missing_values": missing,
        }


def _missing_values(triples: Features, source: Features, keys: tf.Tensor) -> tf.Tensor:
    """`[batch, 2 * triples]`: each value that the text lacks, once; "" elsewhere."""
    values, entity = (tf.reshape(triples[name], [tf.shape(keys)[0], -1]) for name in ("value", "entity"))
    written = take(tf.pad(source["entity"], [[0, 0], [1, 0]]), keys) - 1
    is_first = entity == tf.range(tf.shape(entity)[1])
    return tf.where(is_first & ~tf.reduce_any(entity[..., None] == written[:, None], axis=-1), values, "")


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

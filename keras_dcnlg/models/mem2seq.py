"""The memory network's generator, which reads the training pairs that are nearest to an input as its context."""

from typing import Any

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_WORD
from keras_dcnlg.data.requests import to_context
from keras_dcnlg.facts.context import SLOT_IDS, ragged_contexts, words_before
from keras_dcnlg.facts.source import MAX_STEP, OBJECT, of_triples
from keras_dcnlg.layers import MemoryDecoder
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.models.encoder_decoder import POINTING, PointerGenerator
from keras_dcnlg.models.store import Layout, Store, ragged_arrays
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.tensors.ops import compact, flat, floats, ints, merged, picked
from keras_dcnlg.tensors.types import Expert, Memory, Source, Tensors

CODES, KEY_WIDTH = 4093, 64  # A feature is hashed to one of so many random vectors, each of this width.
RELATION_WEIGHT = 2.0  # In nearness, a shared relation has this weight, and any other shared feature has 1.
FAR = 1e30  # The distance of a pair that must not be chosen.
CONTEXT = ("context_age", *SLOT_IDS)


@saveable
class Mem2Seq(PointerGenerator):
    """A memory network that holds the input and a context, and an LSTM decoder that queries it and points into it.

    The context is `context_size` other inputs with their texts. By the preprocessor's `context` setting they are the
    `"nearest"` training pairs, which the model then keeps, or the `"previous"` inputs. A caller may pass others.

    Args:
        preprocessor: An adapted `Preprocessor`.
        stored: The layout of the pairs that a saved model keeps. Leave it out.
        **settings: The `model` settings, such as `hops=3`.

    Example:
        >>> model = Mem2Seq(prep, hops=3)
        >>> model.compile(optimizer=keras.optimizers.Adam(6e-3))
        >>> model.fit(prep.dataset(train), validation_data=prep.dataset(dev), epochs=10)
    """

    architecture = "mem2seq"
    reads_context = True

    def __init__(self, preprocessor: Preprocessor, stored: Layout | None = None, **settings: Any) -> None:
        super().__init__(preprocessor, **settings)
        data = preprocessor.config
        sizes = self.feature_sizes() | {"step": MAX_STEP + 1, "age": data.context_size + 1}
        sizes["previous_word"] = FIRST_WORD + len(preprocessor.vocabulary.shared_words)
        self.decoder = MemoryDecoder(sizes=sizes, hops=self.settings.hops, **self.decoder_arguments())
        if data.context == "nearest" and data.context_size:
            self.store = self.make_store(stored, lambda: keep_pairs(preprocessor, self.settings.max_exemplars))
        self.build(None)

    def build(self, input_shape: Any = None) -> None:
        if not self.built:
            super().build(input_shape)
            self.decoder.build(None, None)

    def encode(self, source: Source, expert: Expert | None = None, training: bool = False) -> Memory:
        network, triples, context = self.decoder.network, of_triples(source), self.context_of(source)
        # A slot has no neighbours to learn from, so each position names its triple's relation and step itself.
        positions = source | {"relation": triples["field"], "step": triples["step"]}
        positions = {name: ids for name, ids in positions.items() if name in network.sizes}
        earlier = {
            "age": context["context_age"],
            "relation": context["context_relation"],
            "identity": tf.stack([context["context_subject"], context["context_object"]], axis=-1),
            "word": context["context_word"],
            "previous_word": words_before(context["context_word"]),
        }
        slots = tf.concat([network.embed(positions), network.embed(earlier)], axis=1)
        memory = merged(Memory(slots=self.decoder.drop(slots, training=training)), picked(source, POINTING))
        return self.decoder.remember(merged(memory, picked(context, ("context_age", "context_word"))))

    def context_of(self, source: Source) -> Tensors:
        """Return the context that came with each row, or else its nearest pairs."""
        given: Tensors = {name: source.get(name, tf.zeros_like(source["key"][:, :1])) for name in CONTEXT}
        if self.store is None:
            return given
        data, has_none = self.preprocessor.config, ints(given["context_age"][:, :1] == 0)
        nearest = nearest_pairs(self.store, source, data.context_size, data.plans_order)
        both = {name: tf.concat([given[name], nearest[name] * has_none], axis=1) for name in CONTEXT}
        return compact(both, both["context_age"] > 0)


def keep_pairs(prep: Preprocessor, limit: int) -> dict[str, np.ndarray]:
    """Return the arrays for `nearest_pairs`, from at most `limit` of the pairs that `prep` was adapted to."""
    pairs, rng = prep.pairs(prep.examples), np.random.default_rng(0)
    rows = rng.permutation(len(pairs))[:limit]
    rows = rows[np.argsort(-pairs.weights[rows], kind="stable")]  # Of equally near pairs, the most typical wins.
    codes = rng.choice([-1.0, 1.0], (CODES, KEY_WIDTH)).astype("float32")
    keys, digests = [], []
    for batch in pairs.of_rows(rows).in_order():
        keys.append(_keys(batch["source"], codes, prep.config.plans_order))
        digests.append(batch["source"]["digest"][:, 0])
    owners = pairs.example[rows]
    references = rows - np.searchsorted(pairs.example, owners)  # Each pair's place among its example's.
    alignments = prep.align([prep.examples[index] for index in owners])
    kept = [of_example[reference] for of_example, reference in zip(alignments, references, strict=True)]
    slots = ragged_contexts([to_context([(pair.triples, pair.text)]) for pair in kept], prep.featuriser, prep.config)
    cells = np.stack([slots[name].flat_values for name in SLOT_IDS], axis=-1)
    arrays = {"codes": codes, "keys": np.concatenate(keys), "digests": np.concatenate(digests)}
    return arrays | ragged_arrays("slots", cells, slots["context_age"].row_lengths().numpy())


def nearest_pairs(store: Store, source: Source, count: int, has_plan: bool) -> Tensors:
    """Return the slots of each row's `count` nearest pairs, the nearest with age 1. None has the row's own input."""
    keys, batch = store.array("keys"), tf.shape(source["key"])[0]
    queries = _keys(source, store.array("codes"), has_plan)
    nearness = 2 * tf.matmul(queries, keys, transpose_b=True) - tf.reduce_sum(keys**2, axis=1)
    count = min(count, keys.shape[0])
    found = tf.math.top_k(tf.where(source["digest"][:, :1] == store.array("digests"), -FAR, nearness), count)
    cells = store.rows("slots", tf.reshape(tf.where(found.values > -FAR, found.indices, -1), [-1]))
    cells = tf.reshape(cells, [batch, count, -1, len(SLOT_IDS)])
    slots = dict(zip(SLOT_IDS, tf.unstack(cells, axis=-1), strict=True))
    slots["context_age"] = ints(tf.reduce_any(cells > 0, axis=-1)) * tf.range(1, count + 1)[:, None]
    return compact({name: flat(ids) for name, ids in slots.items()}, flat(slots["context_age"]) > 0)


def _keys(source: Source, codes: tf.Tensor, has_plan: bool) -> tf.Tensor:
    """Return `[batch, KEY_WIDTH]`: a random projection of the planned relations, their objects and their order.

    Its entries are whole numbers, so distances are exact, and no rounding in a larger batch can break a tie.
    """
    ids = of_triples(source) | {name: source[name] for name in ("identity", "status")}
    said = compact(ids, (source["role"] == OBJECT) & (source["due"] > 0))
    field, present = said["field"], floats(said["field"] > 0)[..., None]

    def code(*numbers: tf.Tensor | int) -> tf.Tensor:
        """Hash each triple's numbers to a vector, and add those up. The first number tells the features apart."""
        index = tf.zeros_like(field)
        for number in numbers:
            index = (index * 613 + number) % CODES
        return tf.reduce_sum(tf.gather(codes, index) * present, axis=1)

    keys = RELATION_WEIGHT * code(1, field) + code(2, field, said["identity"])
    if has_plan:
        keys += code(3, tf.pad(field[:, :-1], [[0, 0], [1, 0]]), field) + code(4, said["status"], field)
    return keys

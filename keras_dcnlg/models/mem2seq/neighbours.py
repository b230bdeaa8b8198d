"""The training pairs that are nearest to an input, as its context."""

import numpy as np
import tensorflow as tf

from keras_dcnlg.data.requests import to_context
from keras_dcnlg.layers.store import Store, ragged_arrays
from keras_dcnlg.preparation import Preprocessor
from keras_dcnlg.tensors.ops import compact, flat, floats, ints
from keras_dcnlg.tensors.types import Source, Tensors
from keras_dcnlg.text.context import SLOT_IDS, ragged_contexts
from keras_dcnlg.text.source import OBJECT, of_triples

CODES, KEY_WIDTH = 4093, 64
RELATION_WEIGHT = 2.0
FAR = 1e30


def keep_pairs(prep: Preprocessor, limit: int) -> dict[str, np.ndarray]:
    """Return the arrays for `nearest_pairs`, from at most `limit` of the pairs that `prep` was adapted to."""
    pairs, rng = prep.pairs(prep.examples), np.random.default_rng(0)
    rows = rng.permutation(len(pairs))[:limit]
    rows = rows[np.argsort(-pairs.weights[rows], kind="stable")]  # Of equally near pairs, the most typical wins.
    codes = rng.choice([-1.0, 1.0], (CODES, KEY_WIDTH)).astype("float32")
    sources = (batch["source"] for batch in pairs.of_rows(rows).in_order())
    keys, digests = zip(
        *((_keys(one, codes, prep.config.plans_order), one["digest"][:, 0]) for one in sources), strict=True
    )
    owners = pairs.example[rows]
    groups = prep.align([prep.examples[index] for index in owners])
    kept = [own[number] for own, number in zip(groups, rows - np.searchsorted(pairs.example, owners), strict=True)]
    slots = ragged_contexts([to_context([(one.triples, one.text)]) for one in kept], prep.featuriser, prep.config)
    cells = np.stack([slots[name].flat_values for name in SLOT_IDS], axis=-1)
    arrays = {"codes": codes, "keys": np.concatenate(keys), "digests": np.concatenate(digests)}
    return arrays | ragged_arrays("slots", cells, slots["context_age"].row_lengths().numpy())


def nearest_pairs(store: Store, source: Source, count: int, has_plan: bool) -> Tensors:
    """Return the slots of each row's `count` nearest pairs, the nearest with age 1. None has the row's own input."""
    keys, batch = store.array("keys"), tf.shape(source["key"])[0]
    own = _keys(source, store.array("codes"), has_plan)
    nearness = 2 * tf.matmul(own, keys, transpose_b=True) - tf.reduce_sum(keys**2, axis=1)
    count = min(count, keys.shape[0])
    found = tf.math.top_k(tf.where(source["digest"][:, :1] == store.array("digests"), -FAR, nearness), count)
    cells = store.rows("slots", tf.reshape(tf.where(found.values > -FAR, found.indices, -1), [-1]))
    cells = tf.reshape(cells, [batch, count, -1, len(SLOT_IDS)])
    slots = dict(zip(SLOT_IDS, tf.unstack(cells, axis=-1), strict=True))
    slots["context_age"] = ints(tf.reduce_any(cells > 0, axis=-1)) * tf.range(1, count + 1)[:, None]
    return compact({name: flat(ids) for name, ids in slots.items()}, flat(slots["context_age"]) > 0)


def _keys(source: Source, codes: tf.Tensor, has_plan: bool) -> tf.Tensor:
    """Return `[batch, KEY_WIDTH]`: a random projection of the relations and objects to say, and of how the plan joins
    them.

    Its entries are whole numbers, so distances are exact, and no rounding in a larger batch can break a tie.
    """
    ids = of_triples(source) | {name: source[name] for name in ("identity", "status")}
    said = compact(ids, (source["role"] == OBJECT) & (source["due"] > 0))
    field, present = said["field"], floats(said["field"] > 0)[..., None]

    def code(*numbers: tf.Tensor | int) -> tf.Tensor:
        index = tf.zeros_like(field)
        for number in numbers:
            index = (index * 613 + number) % CODES
        return tf.reduce_sum(tf.gather(codes, index) * present, axis=1)

    keys = RELATION_WEIGHT * code(1, field) + code(2, field, said["identity"])
    if has_plan:
        keys += code(3, tf.pad(field[:, :-1], [[0, 0], [1, 0]]), field) + code(4, said["status"], field)
    return keys

"""Hide names and relations in training, so that a model learns to handle those that it has never seen."""

import keras
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.facts.source import RELATION, SUPPORTED, is_content_word
from keras_dcnlg.preprocessing.targets import LICENSOR_BITS
from keras_dcnlg.tensors.ops import ints, take
from keras_dcnlg.tensors.types import Batch

HIDDEN_WORDS = 0.5  # The share of a hidden relation's content words that are hidden too, and so must be copied.
HIDDEN_FROM_PLANNER = 0.7  # In a row that poses as a new domain, the share of the relations that the planner loses.


def input_dropout(batch: Batch, name_rate: float, relation_rate: float, seeds: keras.random.SeedGenerator) -> Batch:
    """Replace some ids with "unknown".

    Each value loses its identity at `name_rate`, and independently its words at the same rate. A share `relation_rate`
    of the rows pose as a new domain. They lose all identities, and each relation that the reference says in a frame
    that would suit any relation, such as "the ... of X is Y".
    """
    triples, source, target = batch["triples"].copy(), batch["source"].copy(), batch["target"].copy()

    def chance(rate: float, like: tf.Tensor) -> tf.Tensor:
        return keras.random.uniform(tf.shape(like), seed=seeds) < rate

    def by_key(rate: float) -> tf.Tensor:
        return take(chance(rate, source["key"]), tf.maximum(source["key"] - 1, 0))

    def hide(ids: tf.Tensor, where: tf.Tensor) -> tf.Tensor:
        return tf.where(where, tf.minimum(ids, UNKNOWN), ids)

    is_copied = source["uncopied"] == 0  # A value that is only paraphrased must keep its identity.
    new_domain = chance(relation_rate, source["key"][:, :1])
    source["identity"] = hide(source["identity"], (by_key(name_rate) | new_domain) & is_copied)
    nameless = by_key(name_rate) & is_copied
    for feature in ("last_word", "word_before"):
        source[feature] = hide(source[feature], nameless)
    source["record_words"] = hide(source["record_words"], nameless[..., None])

    writes = target["key"][..., None] == source["key"][:, None]  # [batch, steps, positions]
    is_relation_word = (source["role"] == RELATION) & is_content_word(source["word"])
    is_hidden = new_domain & (triples["general"] > 0)
    new_relation = take(is_hidden, source["triple"])
    new_word = new_relation & is_relation_word & by_key(HIDDEN_WORDS)
    source["relation"] = hide(source["relation"], new_relation)
    source["word"] = hide(source["word"], new_word)
    target["word"] = hide(target["word"], tf.reduce_any(writes & new_word[:, None], axis=-1))
    # A word that only a hidden relation licensed is no longer supported, and the encoder must be told so.
    is_hidden = is_hidden[:, :LICENSOR_BITS]
    hidden = tf.reduce_sum(ints(is_hidden) * 2 ** tf.range(tf.shape(is_hidden)[1]), axis=1, keepdims=True)
    orphaned = tf.reduce_any((target["licensors"] > 0) & ((target["licensors"] & ~hidden) == 0), axis=1, keepdims=True)
    source["unsupported"] += ints(orphaned & (source["unsupported"] == SUPPORTED))
    triples["relation"] = hide(triples["relation"], new_domain & chance(HIDDEN_FROM_PLANNER, triples["relation"]))
    return batch | {"triples": triples, "source": source, "target": target}

"""Make training inputs look new, so that real new names and relations are no surprise."""

import keras
import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.facts.source import RELATION, SUPPORTED, is_content_word
from keras_dcnlg.preprocessing.targets import LICENSOR_BITS
from keras_dcnlg.tensors.ops import ints, take
from keras_dcnlg.tensors.types import Batch


def input_dropout(batch: Batch, name_rate: float, relation_rate: float, seeds: keras.random.SeedGenerator) -> Batch:
    """Replace some ids with "unknown".

    Each value loses its identity, and apart from that its words, at `name_rate`. A share `relation_rate` of the
    rows pose as a new domain: no identities, and no relation that the reference says by its own words in a general
    frame. Half of such words are hidden too, and can then only be copied.
    """
    triples, source, target = batch["triples"].copy(), batch["source"].copy(), batch["target"].copy()

    def chance(rate: float, like: tf.Tensor) -> tf.Tensor:
        return keras.random.uniform(tf.shape(like), seed=seeds) < rate

    def by_key(rate: float) -> tf.Tensor:
        return take(chance(rate, source["key"]), tf.maximum(source["key"] - 1, 0))

    def hide(ids: tf.Tensor, where: tf.Tensor) -> tf.Tensor:
        return tf.where(where, tf.minimum(ids, UNKNOWN), ids)

    is_copied = source["uncopied"] == 0  # Nothing but its identity tells how to word any other value.
    new_domain = chance(relation_rate, source["key"][:, :1])
    source["identity"] = hide(source["identity"], (by_key(name_rate) | new_domain) & is_copied)
    nameless = by_key(name_rate) & is_copied
    for feature in ("last_word", "word_before"):
        source[feature] = hide(source[feature], nameless)
    source["record_words"] = hide(source["record_words"], nameless[..., None])

    writes = target["key"][..., None] == source["key"][:, None]  # [batch, steps, positions]
    telling = (source["role"] == RELATION) & is_content_word(source["word"])
    is_hidden = new_domain & (triples["general"] > 0)
    new_relation = take(is_hidden, source["triple"])
    new_word = new_relation & telling & by_key(0.5)
    source["relation"] = hide(source["relation"], new_relation)
    source["word"] = hide(source["word"], new_word)
    target["word"] = hide(target["word"], tf.reduce_any(writes & new_word[:, None], axis=-1))
    # A word that only a hidden relation licensed is no longer supported, and the encoder must be told so.
    is_hidden = is_hidden[:, :LICENSOR_BITS]
    hidden = tf.reduce_sum(ints(is_hidden) * 2 ** tf.range(tf.shape(is_hidden)[1]), axis=1, keepdims=True)
    orphaned = tf.reduce_any((target["licensors"] > 0) & ((target["licensors"] & ~hidden) == 0), axis=1, keepdims=True)
    source["unsupported"] += ints(orphaned & (source["unsupported"] == SUPPORTED))
    triples["relation"] = hide(triples["relation"], new_domain & chance(0.7, triples["relation"]))
    return batch | {"triples": triples, "source": source, "target": target}

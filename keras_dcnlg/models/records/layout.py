"""A source as the record encoders read it: one record for each word of each value."""

import tensorflow as tf

from keras_dcnlg.lexicon.vocabulary import UNKNOWN
from keras_dcnlg.tensors.ops import compact, flat, ints, is_first, take
from keras_dcnlg.tensors.types import Source, Tensors
from keras_dcnlg.text.source import OBJECT, RELATION, is_cell_word, of_triples
from keras_dcnlg.text.words import MAX_VALUE_WORDS


def records_of(source: Source, has_plan: bool) -> Tensors:
    """Return `[batch, records]` ids: the source's own, and each record's `value_word`, its `place` in the value, its
    `field`, `entity` and `step`, and the position that is its `origin`.

    An object's field is its relation. A relation has records only for words that the decoder could not otherwise
    write. Outside a plan, a subject or such a word stands once and in no field, so nothing tells the triples' order.
    """
    role, key = source["role"], source["key"]
    positions = {name: source[name] for name in ("role", "status", "shape", "unsupported", "word", "key", "copyable")}
    positions |= of_triples(source) | {"due": source["due"], "origin": tf.range(tf.shape(key)[1]) + 0 * key}
    positions["step"] *= int(has_plan)
    is_in_triple = (role == OBJECT) | (positions["step"] > 0)
    is_wanted = (key > 0) & (
        (role != RELATION) | (source["relation"] == UNKNOWN) | (source["word"] == UNKNOWN) | is_cell_word(source)
    )
    is_once = is_first(tf.as_string(key * ints(is_wanted & (role != OBJECT))))
    positions["field"] *= ints(is_in_triple)
    positions["entity"] = tf.where(is_in_triple, positions["entity"], key)
    positions = compact(positions, is_wanted & (is_in_triple | is_once))

    words, place = take(source["record_words"], positions["origin"]), tf.range(MAX_VALUE_WORDS)
    cells = {"value_word": words, "place": place + 1 + 0 * words}
    cells["position"] = tf.range(tf.shape(words)[1])[:, None] + 0 * words
    exists = (positions["key"] > 0)[..., None] & ((words > 0) | (place == 0))
    records = compact({name: flat(ids) for name, ids in cells.items()}, flat(exists))
    position, present = records.pop("position"), ints(records["place"] > 0)
    records |= {name: take(ids, position) * present for name, ids in positions.items()}
    return records | {"due": records["due"] * ints(records["place"] == 1)}

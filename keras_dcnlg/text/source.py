"""Lay planned triples out as the positions that the encoder reads and the decoder points at."""

import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import VALUE
from keras_dcnlg.text.ops import Features, first_occurrence, ints, take, true_first
from keras_dcnlg.text.words import MAX_RELATION_WORDS

SUBJECT, RELATION, OBJECT = 1, 2, 3
UNPLANNED, CONTINUES, OPENS = 1, 2, 3
MAX_SLOT = 12
MAX_UNPLANNED = 32  # Bounds the cost of attention on inputs such as a box score, most of which goes unsaid.
VALUE_PREFIX, WORD_PREFIX = "v", "w"  # They keep the value "city" apart from the word.


def as_given(triples: Features) -> Features:
    """The plan that stands in when planning is off: every triple, in order."""
    present = ints(triples["relation"] > 0)
    return {"step": tf.cumsum(present, axis=1) * present, "opens": tf.zeros_like(present)}


def lay_out(triples: Features, plan: Features) -> tuple[Features, Features]:
    """For each triple a subject, the relation's words and an object; planned triples first.

    Args:
        triples: The featuriser's result.
        plan: For each triple, its `step` (from 1; 0 if left out) and whether it `opens` a sentence.

    Returns:
        Two dicts of `[batch, positions]`. The source holds ids, 0 on padding. Among them, `word` is what pointing at
        a position feeds back, and `key` is 1 + the first position that writes the same. The strings hold each
        position's `name`, which tells what it stands for, and the `text` that pointing at it writes.
    """
    batch, length = tf.shape(plan["step"])[0], tf.shape(plan["step"])[1]
    order = tf.argsort(tf.where(plan["step"] > 0, plan["step"], length + 1), stable=True)
    roles = [SUBJECT, *[RELATION] * MAX_RELATION_WORDS, OBJECT]

    def spread(of_values: tf.Tensor, of_words: tf.Tensor | int = 0) -> tf.Tensor:
        words = tf.broadcast_to(of_words, [batch, length, MAX_RELATION_WORDS])
        return tf.reshape(tf.concat([of_values[..., :1], words, of_values[..., 1:]], axis=-1), [batch, -1])

    cells = tf.reshape(order[..., None] * len(roles) + tf.range(len(roles)), [batch, -1])
    filled = take(spread(triples["value"], triples["relation_text"]) != "", cells)
    shown = tf.range(length) < tf.reduce_max(plan["step"], axis=1, keepdims=True) + MAX_UNPLANNED
    filled &= tf.repeat(shown, len(roles), axis=1)
    counts = tf.reduce_sum(ints(filled), axis=1)
    cells = take(cells, true_first(filled)[:, : tf.reduce_max(counts)])
    mask = tf.sequence_mask(counts)
    triple, role = cells // len(roles), tf.gather(roles, cells % len(roles))

    lowered = tf.strings.lower(triples["relation_text"], encoding="utf-8")
    name = tf.where(mask, take(spread(VALUE_PREFIX + triples["value"], WORD_PREFIX + lowered), cells), "")
    text = take(spread(triples["value_text"], triples["relation_text"]), cells)
    first = first_occurrence(name)
    is_new, is_value = first == tf.range(tf.shape(name)[1]), role != RELATION
    planned = take(plan["step"], triple) > 0
    source = {
        "role": role,
        "status": tf.where(planned, CONTINUES + take(plan["opens"], triple), UNPLANNED),
        "repeated": ints(is_value) * (2 - ints(is_new)),
        "slot": ints(is_value) * tf.minimum(take(tf.cumsum(ints(is_new & is_value), axis=1), first), MAX_SLOT),
        "relation": ints(~is_value) * take(triples["relation"], triple),
        **{name: take(spread(triples[name]), cells) for name in ("identity", "shape", "last_word", "word_before")},
        "word": take(spread(tf.fill([batch, length, 2], VALUE), triples["relation_word"]), cells),
        "triple": triple,
        "entity": take(spread(triples["entity"] + 1), cells),
        "key": first + 1,
        "due": ints(planned & is_value),
        "copyable": ints(planned | (role != OBJECT)),
    }
    return {feature: ids * ints(mask) for feature, ids in source.items()}, {"name": name, "text": text}

"""Lay planned triples out as the positions that the encoder reads and the decoder points at."""

from typing import cast

import tensorflow as tf

from keras_dcnlg.lexicon.frames import COMMON_WORDS
from keras_dcnlg.lexicon.vocabulary import FIRST_WORD, UNKNOWN, VALUE
from keras_dcnlg.rules.cells import NO_SUBJECT
from keras_dcnlg.rules.slots import SHARED
from keras_dcnlg.tensors.ops import each_repeated, first_occurrence, ints, segment_ids, take, true_first
from keras_dcnlg.tensors.types import Facts, Plan, Source, SourceStrings, Tensors
from keras_dcnlg.text.words import MAX_RELATION_WORDS, MAX_VALUE_WORDS

SUBJECT, RELATION, OBJECT = 1, 2, 3
UNPLANNED, CONTINUES, OPENS = 1, 2, 3
MAX_SLOT = 12
MAX_STEP = 12
MAX_UNPLANNED = 32  # Bounds the cost of attention on inputs such as a box score, most of which goes unsaid.
WORD_PREFIX = "w"  # As a slot's prefix does, it keeps the value "city" apart from the word.
SUPPORTED = 1  # The lowest grade of `unsupported`: a text that says nothing beyond its input.
MAX_UNSUPPORTED = 3


def as_given(triples: Facts) -> Plan:
    """Return the plan that stands in when planning is off: every triple, in order."""
    present = ints(triples["relation"] > 0) * triples.get("allowed", 1)
    return {"step": tf.cumsum(present, axis=1) * present, "opens": tf.zeros_like(present)}


def without_order(plan: Plan) -> Plan:
    """Return a plan with the same facts, as they stand in the input and with no sentence breaks."""
    chosen = tf.sign(plan["step"])
    return {"step": tf.cumsum(chosen, axis=1) * chosen, "opens": tf.zeros_like(chosen)}


def lay_out(triples: Facts, plan: Plan) -> tuple[Source, SourceStrings]:
    """Return the positions: for each fact a subject, the relation's words and an object, with planned facts first."""
    batch, length = tf.shape(plan["step"])[0], tf.shape(plan["step"])[1]
    order = tf.argsort(tf.where(plan["step"] > 0, plan["step"], length + 1), stable=True)
    cell_words = tf.shape(triples["cell_text"])[2]
    roles = tf.concat([[SUBJECT, *[RELATION] * MAX_RELATION_WORDS, OBJECT], tf.fill([cell_words], RELATION)], 0)
    width = tf.size(roles)

    def spread(
        of_values: tf.Tensor, of_words: tf.Tensor | int | str = 0, of_cell: tf.Tensor | None = None
    ) -> tf.Tensor:
        subjects, objects = tf.split(of_values, 2, axis=-1)
        words = tf.broadcast_to(of_words, [batch, length, MAX_RELATION_WORDS])
        cell = tf.zeros([batch, length, cell_words], of_values.dtype) if of_cell is None else of_cell
        return tf.reshape(tf.concat([subjects, words, objects, cell], axis=-1), [batch, -1])

    cells = tf.reshape(order[..., None] * width + tf.range(width), [batch, -1])
    filled = take(spread(triples["value"], triples["relation_text"], triples["cell_text"]) != "", cells)
    shown = tf.range(length) < tf.reduce_max(plan["step"], axis=1, keepdims=True) + MAX_UNPLANNED
    filled &= tf.gather(shown, each_repeated(length, width), axis=1)
    counts = tf.reduce_sum(ints(filled), axis=1)
    cells = take(cells, true_first(filled)[:, : tf.reduce_max(counts)])
    mask = tf.sequence_mask(counts)
    triple, role = cells // width, tf.gather(roles, cells % width)
    from_end = tf.cumsum(ints(triples["cell_text"] != ""), axis=-1, reverse=True)
    cell_place = take(spread(tf.zeros_like(triples["shape"]), 0, from_end), cells)

    text = take(spread(triples["value_text"], triples["relation_text"], triples["cell_text"]), cells)
    name = tf.where(
        role == RELATION,
        WORD_PREFIX + tf.strings.lower(text, encoding="utf-8"),
        take(spread(triples["name"], ""), cells),
    )
    name = tf.where(mask, name, "")
    is_sayable = name != SHARED + NO_SUBJECT
    first = first_occurrence(name)
    is_new, is_value = first == tf.range(tf.shape(name)[1]), role != RELATION
    planned = take(plan["step"], triple) > 0
    is_new_relation = take(triples["relation"], triple) == UNKNOWN
    word = take(spread(tf.fill([batch, length, 2], VALUE), triples["relation_word"], triples["cell_word"]), cells)
    source = {
        "role": role,
        "status": tf.where(planned, CONTINUES + take(plan["opens"], triple), UNPLANNED),
        "repeated": ints(is_value) * (2 - ints(is_new)),
        "slot": ints(is_value) * tf.minimum(take(tf.cumsum(ints(is_new & is_value), axis=1), first), MAX_SLOT)
        + tf.minimum(cell_place, MAX_SLOT),
        "relation": ints(~is_value) * take(triples["relation"], triple),
        **{
            name: take(spread(triples[name]), cells)
            for name in ("identity", "shape", "last_word", "word_before", "verbatim", "uncopied")
        },
        "word": word,
        "unsupported": tf.fill(tf.shape(word), SUPPORTED),
        "triple": triple,
        "digest": take(triples["digest"], triple),
        "key": first + 1,
        "due": ints(planned & is_value & is_sayable),
        "wished": ints(planned & is_new_relation & ~is_value & is_content_word(word)),
        "copyable": ints((planned | (role != OBJECT)) & is_sayable),
    }
    strings = {"name": name, "text": text} | {
        feature: tf.where(mask, take(spread(triples[feature], ""), cells), "")
        for feature in ("value", "fact", "by_rule")
    }
    strings["other_formats"] = tf.where(
        (mask & (role == OBJECT))[..., None], take(triples["other_formats"], triple), ""
    )
    spelt = tf.reshape(triples["record_words"], [batch, 2 * length, MAX_VALUE_WORDS])
    spelt = take(spelt, 2 * triple + ints(role == OBJECT)) * ints(mask & is_value)[..., None]
    source = {feature: ids * ints(mask) for feature, ids in source.items()} | {"record_words": spelt}
    return cast(Source, source), cast(SourceStrings, strings)


def of_triples(source: Source) -> Tensors:
    """Return `[batch, positions]`: the `field` (the relation) of each position's triple, its `entity` (the subject's
    key) and its `step` in the plan, which is 0 if it has none.
    """
    opens = source["role"] == SUBJECT
    place, length = tf.cumsum(ints(opens), axis=1), tf.shape(opens)[1]
    segments, present = segment_ids(place, length + 1), ints(source["key"] > 0)

    def greatest(ids: tf.Tensor) -> tf.Tensor:
        return present * tf.gather(
            tf.math.unsorted_segment_max(ids, segments, tf.size(ids) + tf.shape(ids)[0]), segments
        )

    return {
        "field": greatest(source["relation"]),
        "entity": greatest(source["key"] * ints(opens)),
        "step": tf.minimum(place, MAX_STEP) * ints(source["status"] > UNPLANNED),
    }


def is_content_word(words: tf.Tensor) -> tf.Tensor:
    """Return whether each word id is not among the commonest, such as "is" and "of", which any domain has."""
    return (words < FIRST_WORD) | (words >= FIRST_WORD + COMMON_WORDS)


def is_cell_word(source: Source) -> tf.Tensor:
    """Return whether each position is a word from inside a long cell."""
    return (source["role"] == RELATION) & (source["slot"] > 0)

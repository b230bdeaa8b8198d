"""Lay planned facts out as the positions that the encoder reads and the decoder points at, with their other forms."""

from typing import Any, cast

import numpy as np
import tensorflow as tf

from keras_dcnlg.analysis.relations import COMMON_WORDS
from keras_dcnlg.analysis.vocabulary import FIRST_WORD, UNKNOWN, VALUE, Vocabulary
from keras_dcnlg.facts.values import MAX_RELATION_WORDS, MAX_VALUE_WORDS, after_last_comma
from keras_dcnlg.tensors.ops import (
    compact,
    each_repeated,
    first_occurrence,
    flat,
    ints,
    is_among,
    is_first,
    merged,
    numbered,
    segment_ids,
    string_table,
    take,
    true_first,
)
from keras_dcnlg.tensors.types import Facts, Plan, Source, SourceStrings, Tensors
from keras_dcnlg.values.cells import NO_SUBJECT
from keras_dcnlg.values.keys import SHARED

SUBJECT, RELATION, OBJECT = 1, 2, 3  # A position's `role`.
UNPLANNED, CONTINUES, OPENS = 1, 2, 3  # Its `status`: its fact is left out, continues a sentence, or opens one.
MAX_SLOT = MAX_STEP = 12  # Later values, and later steps of a plan, share the last embedding.
MAX_UNPLANNED = 32  # Bounds the cost of attention on inputs such as a box score, most of which goes unsaid.
WORD_PREFIX = "w"  # Keeps the word "city" apart from a value "city", whose slot has another prefix.
# `unsupported` grades how much a text says beyond its input. The lowest grade is for a text that says nothing more.
SUPPORTED, MAX_UNSUPPORTED = 1, 3
# The phrase ids of the forms that rules make. 0 is a position's own text, and learnt paraphrases follow.
HEAD, LAST_WORD, BY_RULE, FIRST_PHRASE = range(1, 5)
AS_A_CELL, EXACTLY = 1, 2  # The grades of `verbatim`. The first still allows a name's last word, or another format.
_VALUE_FEATURES = ("identity", "shape", "last_word", "word_before", "verbatim", "uncopied")
_PLAIN_NAME = r"(\p{Lu}[\pL.'’-]* ){1,2}\p{Lu}\p{Ll}[\pL'’-]+"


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

    def spread(of_values: tf.Tensor, of_words: Any = 0, of_cell: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[batch, facts * width]`: a feature of each fact's subject, relation, object and cell's words."""
        subjects, objects = tf.split(of_values, 2, axis=-1)
        words = tf.broadcast_to(of_words, [batch, length, MAX_RELATION_WORDS])
        cell = tf.zeros([batch, length, cell_words], of_values.dtype) if of_cell is None else of_cell
        return tf.reshape(tf.concat([subjects, words, objects, cell], axis=-1), [batch, -1])

    # Each fact has `width` possible positions. `cells` picks those that are filled, in the plan's order.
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
    as_word = WORD_PREFIX + tf.strings.lower(text, encoding="utf-8")
    name = tf.where(mask, tf.where(role == RELATION, as_word, take(spread(triples["name"], ""), cells)), "")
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
        **{feature: take(spread(triples[feature]), cells) for feature in _VALUE_FEATURES},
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
    is_object = mask & (role == OBJECT)
    strings["other_formats"] = tf.where(is_object[..., None], take(triples["other_formats"], triple), "")
    spelt = tf.reshape(triples["record_words"], [batch, 2 * length, MAX_VALUE_WORDS])
    spelt = take(spelt, 2 * triple + ints(role == OBJECT)) * ints(mask & is_value)[..., None]
    source = {feature: ids * ints(mask) for feature, ids in source.items()} | {"record_words": spelt}
    return cast(Source, source), cast(SourceStrings, strings)


def of_triples(source: Source) -> Tensors:
    """Return three `[batch, positions]` features of each position's triple.

    `field` is its relation, `entity` is its subject's key, and `step` is its place in the plan, or 0.
    """
    opens = source["role"] == SUBJECT
    place, length = tf.cumsum(ints(opens), axis=1), tf.shape(opens)[1]
    segments, present = segment_ids(place, length + 1), ints(source["key"] > 0)

    def greatest(ids: tf.Tensor) -> tf.Tensor:
        by_triple = tf.math.unsorted_segment_max(ids, segments, tf.size(ids) + tf.shape(ids)[0])
        return present * tf.gather(by_triple, segments)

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


class Phrasebook:
    """Holds a vocabulary's paraphrases as a lookup table."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        ids = numbered(dict.fromkeys(phrase for group in vocabulary.phrases.values() for phrase in group), FIRST_PHRASE)
        self.texts = [""] * FIRST_PHRASE + list(ids)
        # The ids after the paraphrases stand for a column's second and third formats.
        columns = vocabulary.table.columns.values() if vocabulary.table else ()
        self.size = len(self.texts) + max([0, *(len(column.formats) - 1 for column in columns if column.formats)])
        width = max(map(len, vocabulary.phrases.values()), default=1)
        self._ids = np.zeros((len(vocabulary.phrases) + 1, width), "int32")
        for row, group in enumerate(vocabulary.phrases.values(), 1):
            self._ids[row, : len(group)] = [ids[phrase] for phrase in group]
        with tf.init_scope():
            self.table = string_table(numbered(vocabulary.phrases, 1), 0)

    def with_forms(self, source: Source, strings: SourceStrings) -> tuple[Source, SourceStrings]:
        """Return the source and its strings, with the other forms of each position's value added."""
        text, key = strings["text"], source["key"]
        is_value = (key == tf.range(tf.shape(key)[1]) + 1) & (source["role"] != RELATION)
        names = tf.where(is_value, text, "")

        # "Osvik, Norland" may be "Osvik" where Norland is a value too, and so loses nothing.
        has_head = is_among(after_last_comma(names), names)
        head = tf.where(has_head, tf.strings.regex_replace(names, r"(?s)^(.*), .*$", r"\1"), "")
        last = tf.where(tf.strings.regex_full_match(names, _PLAIN_NAME), tf.strings.regex_replace(names, ".* ", ""), "")
        learnt = tf.gather(self._ids, self.table.lookup(strings["fact"]))
        formats = range(len(self.texts), self.size)
        phrase = tf.concat([tf.zeros_like(key)[..., None] + [0, HEAD, LAST_WORD, BY_RULE, *formats], learnt], axis=-1)
        by_rule = [tf.stack([text, head, last, strings["by_rule"]], -1), strings["other_formats"][..., : len(formats)]]
        texts = tf.concat([*by_rule, tf.gather(self.texts, learnt)], -1)

        is_as_a_cell = (phrase == LAST_WORD) | (phrase >= len(self.texts))
        allowed = source["verbatim"][..., None] < tf.where(is_as_a_cell, EXACTLY, AS_A_CELL)
        offered = is_value[..., None] & (texts != "") & (allowed | (phrase == 0))
        cells = {"form_key": key[..., None] + 0 * phrase, "form_phrase": phrase, "form_text": texts}
        forms = compact({name: flat(cell) for name, cell in cells.items()}, flat(offered))
        spelling = tf.as_string(forms["form_key"]) + ":" + tf.strings.lower(forms["form_text"], encoding="utf-8")
        forms = compact(forms, is_first(spelling) & (forms["form_phrase"] > 0))
        strings = merged(strings, {"form_text": forms.pop("form_text")})
        return merged(source, forms), strings

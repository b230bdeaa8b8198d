"""Parsed triples to the ids that the planner and the encoder read."""

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_ENTRY, FIRST_WORD, PAD, UNKNOWN, Vocabulary
from keras_dcnlg.facts.cells import CellFeatures, TypedCells
from keras_dcnlg.facts.licences import Licences
from keras_dcnlg.facts.source import Phrasebook
from keras_dcnlg.facts.values import (
    MAX_RELATION_WORDS,
    first_words,
    last_two_words,
    phrases_of,
    relation_words,
    shape_of,
    words_of_values,
    write_by_rule,
)
from keras_dcnlg.tensors.ops import first_occurrence, flat, ints, merged, numbered, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.keys_tf import name_slots
from keras_dcnlg.values.tokens import fold_key
from keras_dcnlg.values.tokens_tf import fold, folding_tables

PLANNER_FEATURES = ("relation", "same_relation", "entity", "shape", "category")


class Featuriser:
    """Holds a vocabulary as lookup tables."""

    def __init__(self, vocabulary: Vocabulary, is_table: bool) -> None:
        self.vocabulary, self.is_table, self.language = vocabulary, is_table, vocabulary.language
        self.first_added_word = FIRST_WORD + len(vocabulary.shared_words)
        self.first_added_relation = FIRST_ENTRY + len(vocabulary.relations) - vocabulary.added_relations
        with tf.init_scope():
            self.words = string_table(numbered(map(str.lower, vocabulary.words), FIRST_WORD), UNKNOWN)
            self.values = string_table(numbered(vocabulary.values, FIRST_ENTRY), UNKNOWN)
            self.value_words = string_table(numbered(map(fold_key, vocabulary.value_words), FIRST_ENTRY), UNKNOWN)
            self.record_words = string_table(numbered(map(fold_key, vocabulary.record_words), FIRST_ENTRY), UNKNOWN)
            self.relations = string_table(numbered(vocabulary.relations, FIRST_ENTRY), UNKNOWN)
            self.forms = string_table(vocabulary.forms, "")
        self.cells, self.typed_cells = CellFeatures(vocabulary), TypedCells(vocabulary)
        self.phrasebook = Phrasebook(vocabulary)
        self.licences = Licences(vocabulary, self.words)

    @property
    def tables(self) -> list[tf.lookup.StaticHashTable]:
        return [
            self.words,
            self.values,
            self.value_words,
            self.record_words,
            self.relations,
            self.forms,
            *self.cells.tables,
            self.phrasebook.table,
            self.licences.table,
            *folding_tables(),
        ]

    def as_in_a_source(self, words: tf.Tensor) -> tf.Tensor:
        """Replace the ids of words that an update added with `UNKNOWN`, so that an input looks the same to every
        expert.
        """
        return tf.where(words < self.first_added_word, words, UNKNOWN)

    def __call__(self, parts: tf.Tensor) -> Facts:
        """Return the `Facts` of `[batch, facts, 3]` strings."""
        batch, length = tf.shape(parts)[0], tf.shape(parts)[1]
        values, relations = tf.stack([parts[..., 0], parts[..., 2]], axis=-1), parts[..., 1]

        distinct, index = tf.unique(tf.reshape(values, [-1]))
        index = tf.reshape(index, [batch, length, 2])
        by_rule = write_by_rule(distinct, self.vocabulary.date_style, self.vocabulary.drop_point_zero, self.language)
        learnt, folded = self.forms.lookup(distinct), fold(distinct)
        ending = tf.gather(self.value_words.lookup(last_two_words(folded)), index)
        spelt = words_of_values(folded)
        spelt = tf.gather(tf.where(spelt == "", PAD, self.record_words.lookup(spelt)), index)

        names, relation_index = tf.unique(tf.reshape(relations, [-1]))
        all_words = relation_words(names)
        words = tf.reshape(tf.gather(first_words(all_words), relation_index), [batch, length, MAX_RELATION_WORDS])
        word_ids = self.words.lookup(tf.strings.lower(words, encoding="utf-8"))
        present = ints(relations != "")

        written = values if self.is_table else tf.gather(tf.where(learnt == "", by_rule, learnt), index)
        objects, identity = values[..., 1], self.values.lookup(values) * present[..., None]
        formatted, typed = self.typed_cells(objects, relations, identity[..., 1] > UNKNOWN)
        styled = tf.where(formatted == "", self.cells.cased(objects, relations), formatted)
        rewritten = tf.stack([values[..., 0], styled], axis=-1)
        is_rewritten = (rewritten != values) & (tf.gather(learnt, index) == "")
        typed["plain_text"] = tf.where(is_rewritten[..., 1], typed["plain_text"], "")
        other_form = tf.gather(by_rule, index) if self.is_table else tf.fill(tf.shape(values), "")
        facts: Facts = {
            "value": values,
            **name_slots(parts, self.is_table),
            "value_text": tf.where(is_rewritten, rewritten, written),
            "by_rule": tf.where(is_rewritten, "", other_form),
            "verbatim": tf.zeros_like(index),
            **links_of(values, relations),
            "identity": identity,
            "shape": tf.gather(shape_of(distinct), index) * present[..., None],
            "last_word": ending[..., 0] * present[..., None],
            "word_before": ending[..., 1] * present[..., None],
            "record_words": spelt,
            "digest": _digests(parts)[:, None] * present,
            "relation": self.relations.lookup(relations) * present,
            "relation_name": relations,
            "column": self.cells.columns(objects, relations),
            "relation_phrase": tf.reshape(tf.gather(phrases_of(all_words), relation_index), [batch, length]),
            "relation_text": words,
            "relation_word": tf.where(words == "", PAD, self.as_in_a_source(word_ids)),
        }
        facts = merged(facts, typed, self.cells(facts))
        cell_ids = self.as_in_a_source(self.words.lookup(tf.strings.lower(facts["cell_text"], encoding="utf-8")))
        return merged(facts, {"cell_word": tf.where(facts["cell_text"] == "", PAD, cell_ids)})


def _digests(parts: tf.Tensor) -> tf.Tensor:
    """Return `[batch]` numbers that tell inputs apart, whatever the order of their triples."""
    hashes = tf.strings.to_hash_bucket_fast(tf.strings.reduce_join(parts, axis=-1, separator="\n"), tf.int32.max)
    return ints(tf.reduce_sum(hashes * tf.cast(parts[..., 1] != "", tf.int64), axis=1) % tf.int32.max)


def links_of(values: tf.Tensor, relations: tf.Tensor) -> Facts:
    """Return ids that are equal within a row wherever the strings are, so they link triples even when the strings are
    new.
    """
    present = ints(relations != "")
    entity = tf.reshape(first_occurrence(flat(values)), tf.concat([tf.shape(relations), [2]], 0))
    return {
        "entity": tf.ensure_shape(entity, values.shape) * present[..., None],
        "same_relation": first_occurrence(relations) * present,
    }

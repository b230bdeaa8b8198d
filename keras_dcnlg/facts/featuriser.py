"""Turn parsed triples into `Facts`: the ids that the planner and the encoder read, and how each value is written."""

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import FIRST_ENTRY, FIRST_WORD, PAD, UNKNOWN, Vocabulary
from keras_dcnlg.facts.cells import CellFeatures
from keras_dcnlg.facts.licences import Licences
from keras_dcnlg.facts.source import Phrasebook
from keras_dcnlg.facts.values import (
    last_two_words,
    relation_words,
    shape_of,
    words_of_values,
    write_by_rule,
)
from keras_dcnlg.tensors.ops import first_occurrence, flat, ints, merged, numbered, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.keys_tf import name_slots
from keras_dcnlg.values.names_tf import name_phrases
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
        self.cells = CellFeatures(vocabulary)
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
        """Replace the ids of words that an update added with `UNKNOWN`, so that all experts read an input alike."""
        return tf.where(words < self.first_added_word, words, UNKNOWN)

    def __call__(self, parts: tf.Tensor) -> Facts:
        """Return the `Facts` of `[batch, facts, 3]` strings."""
        values, relations = tf.stack([parts[..., 0], parts[..., 2]], axis=-1), parts[..., 1]
        present = ints(relations != "")
        distinct, index = _distinct(values)
        folded = fold(distinct)
        ending = tf.gather(self.value_words.lookup(last_two_words(folded)), index)
        value_words = words_of_values(folded)
        names, name_index = _distinct(relations)
        relation_text = tf.gather(relation_words(names), name_index)
        facts: Facts = {
            "value": values,
            **name_slots(parts, self.is_table),
            "verbatim": tf.zeros_like(index),
            **links_of(values, relations),
            "identity": self.values.lookup(values) * present[..., None],
            "shape": tf.gather(shape_of(distinct), index) * present[..., None],
            "last_word": ending[..., 0] * present[..., None],
            "word_before": ending[..., 1] * present[..., None],
            "record_words": tf.gather(tf.where(value_words == "", PAD, self.record_words.lookup(value_words)), index),
            "digest": _digests(parts)[:, None] * present,
            "relation": self.relations.lookup(relations) * present,
            "relation_name": relations,
            "relation_phrase": tf.gather(name_phrases(names), name_index),
            "relation_text": relation_text,
            "relation_word": self._word_ids(relation_text),
        }
        formatted, of_cells = self.cells(facts)

        # A table's value is written as given. A triple's is written as training wrote it, or else by rule. A column's
        # format or letter case replaces either, for a value that has no learnt form.
        by_rule = write_by_rule(distinct, self.vocabulary.date_style, self.vocabulary.drop_point_zero, self.language)
        by_rule, learnt = tf.gather(by_rule, index), tf.gather(self.forms.lookup(distinct), index)
        written = values if self.is_table else tf.where(learnt == "", by_rule, learnt)
        rewritten = tf.stack([values[..., 0], formatted], axis=-1)
        is_rewritten = (rewritten != values) & (learnt == "")
        texts = {
            "value_text": tf.where(is_rewritten, rewritten, written),
            "by_rule": tf.where(~is_rewritten & self.is_table, by_rule, ""),
            "plain_text": tf.where(is_rewritten[..., 1], of_cells["plain_text"], ""),
        }
        return merged(facts, of_cells, texts, {"cell_word": self._word_ids(of_cells["cell_text"])})

    def _word_ids(self, words: tf.Tensor) -> tf.Tensor:
        ids = self.words.lookup(tf.strings.lower(words, encoding="utf-8"))
        return tf.where(words == "", PAD, self.as_in_a_source(ids))


def _distinct(strings: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the distinct strings, so that each is processed once, and the index of every string among them."""
    distinct, index = tf.unique(tf.reshape(strings, [-1]))
    return distinct, tf.ensure_shape(tf.reshape(index, tf.shape(strings)), strings.shape)


def _digests(parts: tf.Tensor) -> tf.Tensor:
    """Return `[batch]` numbers that tell inputs apart, whatever the order of their triples."""
    hashes = tf.strings.to_hash_bucket_fast(tf.strings.reduce_join(parts, axis=-1, separator="\n"), tf.int32.max)
    return ints(tf.reduce_sum(hashes * tf.cast(parts[..., 1] != "", tf.int64), axis=1) % tf.int32.max)


def links_of(values: tf.Tensor, relations: tf.Tensor) -> Facts:
    """Return ids that are equal within a row where the strings are. They link triples even if the strings are new."""
    present = ints(relations != "")
    entity = tf.reshape(first_occurrence(flat(values)), tf.concat([tf.shape(relations), [2]], 0))
    return {
        "entity": tf.ensure_shape(entity, values.shape) * present[..., None],
        "same_relation": first_occurrence(relations) * present,
    }

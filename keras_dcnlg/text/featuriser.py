"""Parsed triples to the ids that the planner and the encoder read."""

import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import FIRST_ENTRY, FIRST_WORD, PAD, UNKNOWN, Vocabulary
from keras_dcnlg.text.ops import Features, first_occurrence, ints, numbered, string_table
from keras_dcnlg.text.values import shape_of, write_by_rule
from keras_dcnlg.text.words import MAX_RELATION_WORDS, last_two_words, relation_words

PLANNER_FEATURES = ("relation", "same_relation", "entity", "shape")


class Featuriser:
    """Holds a vocabulary as lookup tables."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        with tf.init_scope():
            self.words = string_table(numbered(map(str.lower, vocabulary.words), FIRST_WORD), UNKNOWN)
            self.values = string_table(numbered(vocabulary.values, FIRST_ENTRY), UNKNOWN)
            self.value_words = string_table(numbered(vocabulary.value_words, FIRST_ENTRY), UNKNOWN)
            self.relations = string_table(numbered(vocabulary.relations, FIRST_ENTRY), UNKNOWN)
            self.forms = string_table(vocabulary.forms, "")
            said = {relation: int(usually) for relation, usually in vocabulary.usually_said.items()}
            self.usually_said = string_table(said, int(vocabulary.new_relations_said))

    @property
    def tables(self) -> list[tf.lookup.StaticHashTable]:
        return [self.words, self.values, self.value_words, self.relations, self.forms, self.usually_said]

    def __call__(self, parts: tf.Tensor) -> Features:
        """Describe `[batch, triples, 3]` strings. Every result is `[batch, triples, ...]`, and 0 or "" on padding.

        Features of values have an axis of two for subject and object. `entity` and `same_relation` are equal
        within a row wherever the strings are, so they link triples even when the strings are new.
        """
        batch, length = tf.shape(parts)[0], tf.shape(parts)[1]
        values, relations = tf.stack([parts[..., 0], parts[..., 2]], axis=-1), parts[..., 1]

        distinct, index = tf.unique(tf.reshape(values, [-1]))
        index = tf.reshape(index, [batch, length, 2])
        by_rule = write_by_rule(distinct, self.vocabulary.date_style, self.vocabulary.drop_point_zero)
        learnt = self.forms.lookup(distinct)
        ending = tf.gather(self.value_words.lookup(last_two_words(distinct)), index)

        names, relation_index = tf.unique(tf.reshape(relations, [-1]))
        words = tf.reshape(tf.gather(relation_words(names), relation_index), [batch, length, MAX_RELATION_WORDS])
        present = ints(relations != "")
        return {
            "value": values,
            "value_text": tf.gather(tf.where(learnt == "", by_rule, learnt), index),
            "entity": tf.reshape(first_occurrence(tf.reshape(values, [batch, 2 * length])), [batch, length, 2])
            * present[..., None],
            "identity": self.values.lookup(values) * present[..., None],
            "shape": tf.gather(shape_of(distinct), index) * present[..., None],
            "last_word": ending[..., 0] * present[..., None],
            "word_before": ending[..., 1] * present[..., None],
            "relation": self.relations.lookup(relations) * present,
            "same_relation": first_occurrence(relations) * present,
            "required": self.usually_said.lookup(relations) * present,
            "relation_text": words,
            "relation_word": tf.where(words == "", PAD, self.words.lookup(tf.strings.lower(words, encoding="utf-8"))),
        }

"""`gender.py` in the graph."""

import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.tensors.types import Facts


def pronouns_of(facts: Facts, language: Language) -> tf.Tensor:
    """Return `[batch]` strings: the pronouns of each gender that an input gives, parted by spaces."""
    objects = facts["value"][..., 1]
    is_asked = tf.strings.regex_full_match(facts["relation_name"], language.gender_relation)
    words = [tf.zeros_like(objects[:, 0])]
    for gender in language.genders:
        is_short = is_asked & tf.strings.regex_full_match(objects, gender.short_value)
        gives = tf.reduce_any(tf.strings.regex_full_match(objects, gender.value) | is_short, axis=1)
        words.append(tf.where(gives, " ".join(gender.pronouns), ""))
    return tf.strings.join(words, " ")

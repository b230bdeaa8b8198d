"""Which of its input's values a text says."""

from functools import partial

import tensorflow as tf

from keras_dcnlg.rules.cells import NO_SUBJECT
from keras_dcnlg.rules.slots import FLAG, SHARED
from keras_dcnlg.tensors.ops import flat, is_among, is_first, on_distinct
from keras_dcnlg.tensors.types import Facts, Pieces
from keras_dcnlg.text.words import after_last_comma

LONGEST_SPELT = 3  # In words.


def said_values(triples: Facts, pieces: Pieces) -> tf.Tensor:
    """Return `[batch, triples, 2]`: whether the text has each subject and object.

    It does if it points at it, ends another value with it ("Osvik, Norland"), or spells it out in words of its own.
    A bare word or number is no evidence for a required cell, as it may belong to another.
    """
    lowered = on_distinct(partial(tf.strings.lower, encoding="utf-8"), pieces["text"])
    words = tf.pad(tf.where(pieces["value"] == "", lowered, "\n"), [[0, 0], [0, LONGEST_SPELT]], constant_values="\n")
    length = tf.shape(lowered)[1]
    shifted = [words[:, at : at + length] for at in range(LONGEST_SPELT)]
    spelt = [tf.strings.join(shifted[: size + 1], " ") for size in range(LONGEST_SPELT)]
    wanted = tf.strings.lower(triples["value_text"], encoding="utf-8")
    is_evidence = tf.strings.regex_full_match(wanted, r"(?s).*\pL.*") & ~tf.strings.regex_full_match(wanted, FLAG)
    is_shared = (tf.strings.substr(triples["name"], 0, 1) == SHARED) & (triples["verbatim"] == 0)
    is_evidence &= is_shared | (triples["required"] + triples["owed"] == 0)[..., None]
    names = flat(triples["name"])
    found = is_among(flat(tf.where(is_evidence, wanted, "")), tf.concat([*spelt, after_last_comma(lowered)], axis=1))
    return tf.reshape(found | is_among(names, pieces["name"]) | (names == SHARED + NO_SUBJECT), tf.shape(wanted))


def missing_values(triples: Facts, said: tf.Tensor) -> tf.Tensor:
    """Return `[batch, 2 * triples]`: each value that the text lacks, once; "" elsewhere.

    Of two cells with one value, the one left out counts only if it was required.
    """
    values = flat(triples["value"])
    elsewhere = tf.reshape(is_among(values, tf.where(flat(said), values, "")), tf.shape(said))
    lacking = tf.where(flat(~said & (~elsewhere | (triples["required"] > 0)[..., None])), values, "")
    return tf.where(is_first(lacking) & (lacking != NO_SUBJECT), lacking, "")

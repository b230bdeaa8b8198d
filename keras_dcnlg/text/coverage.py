"""Which values a text says, and plain sentences for those that it owes."""

import tensorflow as tf

from keras_dcnlg.alignment.slots import FLAG, SHARED
from keras_dcnlg.alignment.vocabulary import Vocabulary
from keras_dcnlg.text.ops import Features, flat, is_among, is_first
from keras_dcnlg.text.words import after_last_comma

LONGEST_SPELT = 3  # In words.


def said_values(triples: Features, pieces: Features) -> tf.Tensor:
    """`[batch, triples, 2]`: whether the text has each subject and object.

    It does if it points at it, ends another value with it ("Osvik, Norland"), or spells it out in words of its own.
    A bare word or number is no evidence for a required cell, as it may belong to another.
    """
    lowered = tf.strings.lower(pieces["text"], encoding="utf-8")
    words = tf.pad(tf.where(pieces["value"] == "", lowered, "\n"), [[0, 0], [0, LONGEST_SPELT]], constant_values="\n")
    length = tf.shape(lowered)[1]
    spelt = [
        tf.strings.join([words[:, at : at + length] for at in range(size + 1)], " ") for size in range(LONGEST_SPELT)
    ]
    wanted = tf.strings.lower(triples["value_text"], encoding="utf-8")
    is_telling = tf.strings.regex_full_match(wanted, r"(?s).*\pL.*") & ~tf.strings.regex_full_match(wanted, FLAG)
    is_shared = (tf.strings.substr(triples["name"], 0, 1) == SHARED) & (triples["verbatim"] == 0)
    is_telling &= is_shared | (triples["required"] + triples["owed"] == 0)[..., None]
    found = is_among(flat(tf.where(is_telling, wanted, "")), tf.concat([*spelt, after_last_comma(lowered)], axis=1))
    return tf.reshape(found | is_among(flat(triples["name"]), pieces["name"]), tf.shape(wanted))


def settle_debts(triples: Features, said: tf.Tensor, vocabulary: Vocabulary) -> tuple[Features, tf.Tensor]:
    """The pieces of a plain sentence for each `owed` triple that needs one, and `said` once those are added."""
    owed, subjects = triples["owed"] > 0, triples["name"][..., 0]

    def named_by(chosen: tf.Tensor) -> tf.Tensor:
        names = flat(tf.where(chosen[..., None], triples["name"], ""))
        return said | tf.reshape(is_among(flat(triples["name"]), names), tf.shape(said))

    plain = owed & ~said[..., 1]
    lacking = tf.where(owed & ~named_by(plain)[..., 0], subjects, "")
    plain |= (lacking != "") & is_first(lacking)

    relation = triples["relation_phrase"]
    subject, value = (
        {"text": triples["value_text"][..., side], **{key: triples[key][..., side] for key in ("name", "value")}}
        for side in (0, 1)
    )
    stop = {"space": "", "text": tf.where(tf.strings.regex_full_match(value["text"], r"(?s).*\pL\."), "", ".")}
    if {"the", "of", "is"} <= set(vocabulary.shared_words):
        opening = ("The " if vocabulary.capitalise else "the ") + relation + " of"
        sentence = [{"text": opening}, subject, {"text": "is"}, value, stop]
    else:
        sentence = [subject, {"space": "", "text": ", " + relation + ":"}, value, stop]
    blank = {"space": " ", "text": "", "name": "", "value": ""}
    pieces = {key: flat(tf.stack([tf.where(plain, (blank | part)[key], "") for part in sentence], -1)) for key in blank}
    return pieces, named_by(plain)


def missing_values(triples: Features, said: tf.Tensor) -> tf.Tensor:
    """`[batch, 2 * triples]`: each value that the text lacks, once; "" elsewhere.

    Of two cells with one value, the one left out counts only if it was required.
    """
    values = flat(triples["value"])
    elsewhere = tf.reshape(is_among(values, tf.where(flat(said), values, "")), tf.shape(said))
    lacking = tf.where(flat(~said & (~elsewhere | (triples["required"] > 0)[..., None])), values, "")
    return tf.where(is_first(lacking), lacking, "")

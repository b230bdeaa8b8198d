"""Join `Pieces` into a text with its spans, and report the values that it lacks."""

import html
from functools import partial

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.data.requests import ESCAPED
from keras_dcnlg.facts.values import after_last_comma
from keras_dcnlg.finishing.pieces import following, previous, with_capitals
from keras_dcnlg.language.base import Language
from keras_dcnlg.tensors.ops import flat, ints, is_among, is_first, is_one_of, masked, merged, on_distinct
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors
from keras_dcnlg.values.cells import NO_SUBJECT
from keras_dcnlg.values.keys import FLAG, SHARED
from keras_dcnlg.values.tokens import ENTITY, SENTENCE_ENDS

LONGEST_SPELT = 3  # In words.
BETWEEN_VALUES = b"\xff"  # No UTF-8 text has this byte.


def sentence_ends(pieces: Pieces) -> tf.Tensor:
    """Return whether each piece ends a sentence."""
    return (pieces["value"] == "") & tf.strings.regex_full_match(pieces["text"], f"[{SENTENCE_ENDS}]")


def whole_sentences(pieces: Pieces) -> tf.Tensor:
    """Return, for each piece, whether a sentence end stands at it or after it."""
    return tf.cumsum(ints(sentence_ends(pieces)), axis=-1, reverse=True) > 0


def escaped(values: tf.Tensor) -> tf.Tensor:
    """Return the strings as fields of a line, escaped as in a request."""
    for character, escape in ESCAPED.items():
        values = tf.strings.regex_replace(values, f"[\\x{ord(character):02x}]", escape.replace("\\", "\\\\"))
    return values


def joined_texts(pieces: Pieces) -> tf.Tensor:
    """Return the text of each row of pieces, perhaps with a space before it."""
    return tf.strings.reduce_join(tf.where(pieces["text"] == "", "", pieces["space"] + pieces["text"]), axis=-1)


def join_pieces(pieces: Pieces) -> Tensors:
    """Return the `[batch]` strings `text` and `spans`, and each piece's `start`, in characters.

    The spans are one `start | end | value` a line.
    """
    text = _without_double_stops(pieces)
    filled = text != ""
    spaced = tf.where(filled & (tf.cumsum(ints(filled), axis=1) > 1), pieces["space"], "") + text
    end = tf.cumsum(tf.strings.length(spaced, unit="UTF8_CHAR"), axis=1)
    start = end - tf.strings.length(text, unit="UTF8_CHAR")
    is_value = filled & (pieces["value"] != "")
    first, stop, values = masked((start, end, pieces["value"]), is_value)
    lines = tf.strings.join([tf.as_string(first), tf.as_string(stop), escaped(values)], " | ")
    spans = tf.strings.unsorted_segment_join(lines, tf.where(is_value)[:, 0], tf.shape(end)[0], separator="\n")
    return {"text": tf.strings.reduce_join(spaced, axis=1), "spans": spans, "start": start}


def _without_double_stops(pieces: Pieces) -> tf.Tensor:
    """Return the texts less each full stop after a piece such as "F.C.". It stood there to end its sentence."""
    text = pieces["text"]
    before = tf.where((text == ".") & (pieces["value"] == ""), previous(text, ""), "")
    return tf.where(tf.strings.regex_full_match(before, r"(?s).+[.!?]"), "", text)


def with_contractions(pieces: Pieces, language: Language) -> Pieces:
    """Apply the language's `contractions` and `redundant_endings`. The checker knows a text as it was before."""
    text, space, is_value = pieces["text"], pieces["space"], pieces["value"] != ""
    values = tf.where(is_value, text, "")
    if language.contractions:
        at = tf.where(~is_value & (following(values) != ""))  # Each word before a value, and that value.
        after = at + tf.constant([0, 1], tf.int64)
        word, value, gap = tf.gather_nd(text, at), *(tf.gather_nd(cells, after) for cells in (text, space))
        lowered = tf.strings.lower(word, encoding="utf-8")
        had_capital, merged_word, lost = lowered != word, lowered, tf.zeros_like(word)
        merges = tf.zeros_like(had_capital)
        for rule in reversed(language.contractions):
            candidate = tf.where(is_one_of(lowered, rule.words), value, "")
            fits = (candidate != "") & tf.strings.regex_full_match(candidate, rule.pattern)
            dropped = tf.strings.regex_replace(candidate, f"^{rule.pattern}$", r"\1")
            merges, merged_word = merges | fits, tf.where(fits, rule.written, merged_word)
            lost = tf.where(fits, dropped, lost)
        value = tf.strings.substr(value, tf.strings.length(lost), tf.strings.length(value))
        has_capital = merges & had_capital
        both = tf.concat([tf.where(merges, merged_word, word), value], 0)
        both = with_capitals(both, tf.concat([has_capital, has_capital & (merged_word == "")], 0))
        text = tf.tensor_scatter_nd_update(text, tf.concat([at, after], 0), both)
        is_elided = merges & tf.strings.regex_full_match(merged_word, ".*'")
        space = tf.tensor_scatter_nd_update(space, after, tf.where(is_elided, "", gap))
    for ending, pattern in language.redundant_endings.items():
        before = tf.where(~is_value & (text == ending), previous(values, ""), "")
        text = tf.where(tf.strings.regex_full_match(before, pattern), "", text)
    return merged(pieces, {"text": text, "space": space})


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


def finish_texts(
    facts: Facts, pieces: Pieces, added: Pieces | None, said: tf.Tensor, vocabulary: Vocabulary
) -> Tensors:
    """Return the `[batch]` outputs for the model's `pieces` and any `added` ones, which together have `said`."""
    pieces = with_contractions(pieces, vocabulary.language)
    if vocabulary.is_html:
        pieces = merged(pieces, {"text": tf.where(pieces["value"] == "", pieces["text"], _escaped(pieces["text"]))})
        added = added and merged(added, {"text": _escaped(added["text"])})
    # What follows from the cells counts as lacking only if texts always have it.
    is_derived = is_one_of(facts["relation_name"], vocabulary.table.derived if vocabulary.table else ())
    missing = missing_values(facts, said | (is_derived & (facts["required"] == 0))[..., None] & [False, True])
    if added:
        pieces = tf.nest.map_structure(lambda *both: tf.concat(both, axis=1), pieces, added)
    return join_pieces(pieces) | {
        "missing": tf.reduce_sum(ints(missing != ""), axis=1),
        "missing_values": tf.strings.reduce_join(missing, axis=1, separator=BETWEEN_VALUES),
    }


def _escaped(texts: tf.Tensor) -> tf.Tensor:
    """Escape the strings for HTML. An entity stays, since a learnt wording may have one."""
    texts = tf.strings.regex_replace(tf.strings.regex_replace(texts, "&", "&amp;"), "&amp;" + f"({ENTITY[1:]})", r"&\1")
    for sign in '<>"':
        texts = tf.strings.regex_replace(texts, sign, html.escape(sign))
    return texts

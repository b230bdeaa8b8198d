"""From `Pieces` to a text."""

import tensorflow as tf

from keras_dcnlg.data.requests import ESCAPED
from keras_dcnlg.realisation.pieces import previous
from keras_dcnlg.rules.tokens import SENTENCE_ENDS
from keras_dcnlg.tensors.ops import ints, masked
from keras_dcnlg.tensors.types import Pieces, Tensors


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

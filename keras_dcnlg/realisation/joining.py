"""From `Pieces` to a text."""

import tensorflow as tf

from keras_dcnlg.data.requests import ESCAPED
from keras_dcnlg.rules.tokens import SENTENCE_ENDS
from keras_dcnlg.tensors.ops import ints
from keras_dcnlg.tensors.types import Pieces, Tensors


def whole_sentences(pieces: Pieces) -> tf.Tensor:
    """Return, for each piece, whether a sentence end stands at it or after it."""
    ends = (pieces["value"] == "") & tf.strings.regex_full_match(pieces["text"], f"[{SENTENCE_ENDS}]")
    return tf.cumsum(ints(ends), axis=-1, reverse=True) > 0


def join_pieces(pieces: Pieces) -> Tensors:
    """Return `[batch]` strings: the `text`, and its `spans` with one `start | end | value` a line, in characters."""
    filled = pieces["text"] != ""
    spaced = tf.where(filled & (tf.cumsum(ints(filled), axis=1) > 1), pieces["space"], "") + pieces["text"]
    end = tf.cumsum(tf.strings.length(spaced, unit="UTF8_CHAR"), axis=1)
    start = end - tf.strings.length(pieces["text"], unit="UTF8_CHAR")
    is_value = filled & (pieces["value"] != "")
    values = tf.boolean_mask(pieces["value"], is_value)
    for character, escape in ESCAPED.items():
        values = tf.strings.regex_replace(values, f"[\\x{ord(character):02x}]", escape.replace("\\", "\\\\"))
    lines = tf.strings.join([*(tf.as_string(tf.boolean_mask(edge, is_value)) for edge in (start, end)), values], " | ")
    spans = tf.strings.unsorted_segment_join(lines, tf.where(is_value)[:, 0], tf.shape(end)[0], separator="\n")
    return {"text": tf.strings.reduce_join(spaced, axis=1), "spans": spans}

"""The last stage of inference: add what a text must still say, and report what it lacks."""

import html

import tensorflow as tf

from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.realisation.coverage import missing_values, said_values
from keras_dcnlg.realisation.fallback import fallback_sentences
from keras_dcnlg.realisation.joining import join_pieces
from keras_dcnlg.rules.tokens import ENTITY
from keras_dcnlg.tensors.ops import gather_rows, ints
from keras_dcnlg.tensors.types import Facts, Tensors, Written

BETWEEN_VALUES = b"\xff"  # No UTF-8 text has this byte.


def finish_texts(facts: Facts, written: Written, vocabulary: Vocabulary) -> Tensors:
    """Return the `[batch, texts]` outputs for each input's texts, with fallback sentences added."""
    shape = tf.shape(written.score)
    facts = gather_rows(facts, tf.repeat(tf.range(shape[0]), shape[1]))
    pieces = tf.nest.map_structure(lambda cells: tf.reshape(cells, [shape[0] * shape[1], -1]), written.pieces)
    added, said = fallback_sentences(facts, said_values(facts, pieces), vocabulary)
    if vocabulary.is_html:
        pieces["text"] = tf.where(pieces["value"] == "", pieces["text"], _escaped(pieces["text"]))
        added["text"] = _escaped(added["text"])
    missing = missing_values(facts, said)
    outputs = join_pieces(tf.nest.map_structure(lambda *both: tf.concat(both, axis=1), pieces, added)) | {
        "fallback": tf.reduce_any(added["text"] != "", axis=1),
        "missing": tf.reduce_sum(ints(missing != ""), axis=1),
        "missing_values": tf.strings.reduce_join(missing, axis=1, separator=BETWEEN_VALUES),
    }
    outputs = {name: tf.reshape(cells, shape) for name, cells in outputs.items()}
    return outputs | {"score": written.score, "truncated": written.truncated}


def _escaped(texts: tf.Tensor) -> tf.Tensor:
    """Escape the strings for HTML. An entity stays, since a learnt wording may have one."""
    texts = tf.strings.regex_replace(tf.strings.regex_replace(texts, "&", "&amp;"), "&amp;" + f"({ENTITY[1:]})", r"&\1")
    for sign in '<>"':
        texts = tf.strings.regex_replace(texts, sign, html.escape(sign))
    return texts

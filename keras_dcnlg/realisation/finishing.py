"""Join a text with its plain sentences, and report the values that it lacks."""

import html

import tensorflow as tf

from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.realisation.contractions import with_contractions
from keras_dcnlg.realisation.coverage import missing_values
from keras_dcnlg.realisation.joining import join_pieces
from keras_dcnlg.rules.tokens import ENTITY
from keras_dcnlg.tensors.ops import ints, is_one_of, merged
from keras_dcnlg.tensors.types import Facts, Pieces, Tensors

BETWEEN_VALUES = b"\xff"  # No UTF-8 text has this byte.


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

"""From the subwords and mentions that T5 chose to `Pieces`."""

import tensorflow as tf

from keras_dcnlg.lexicon.vocabulary import BOS_EOS, Vocabulary
from keras_dcnlg.models.t5.subwords import Subwords
from keras_dcnlg.realisation.pieces import previous, with_agreement, with_capitals
from keras_dcnlg.rules.tokens import SENTENCE_ENDS
from keras_dcnlg.tensors.ops import ints, segment_ids, take
from keras_dcnlg.tensors.types import Pieces, Source, SourceStrings, Tokens


def spell_pieces(
    tokens: Tokens, source: Source, strings: SourceStrings, subwords: Subwords, vocabulary: Vocabulary
) -> Pieces:
    """Write `[batch, tokens]` choices out, with a piece for each word, sign and value."""
    key, form = tokens["key"], tokens["form"]
    ended = tf.cumsum(ints((tokens["word"] <= BOS_EOS) & (key == 0)), axis=1) > 0
    is_value, word = (key > 0) & ~ended, tf.where(ended | (key > 0), 0, tokens["word"])

    def copied(cells: tf.Tensor) -> tf.Tensor:
        return tf.where(is_value, take(cells, tf.maximum(key - 1, 0)), tf.zeros([], cells.dtype))

    text = tf.gather(subwords.texts, word) + copied(strings["text"])
    text = tf.where(is_value & (form > 0), take(strings["form_text"], tf.maximum(form - 1, 0)), text)
    is_spaced = tf.gather(subwords.is_spaced, word)
    is_sign = tf.gather(subwords.is_sign, word)
    # A lone space belongs to what follows it, and so does the apostrophe of "'s".
    leads_on = previous(is_spaced & (text == ""), False) | (previous(text == "'", False) & ~is_sign)
    starts = is_value | is_spaced | (~leads_on & (is_sign | previous(is_sign | is_value, True)))

    shape = tf.shape(key)
    piece = segment_ids(tf.maximum(tf.cumsum(ints(starts), axis=1) - 1, 0), shape[1])

    def by_piece(cells: tf.Tensor) -> tf.Tensor:
        return tf.reshape(tf.strings.unsorted_segment_join(cells, piece, tf.size(key)), shape)

    is_exact = by_piece(tf.where((form == 0) & (copied(source["verbatim"]) > 0), "yes", "")) != ""
    space, text, name, value = map(
        by_piece, (tf.where(is_spaced, " ", ""), text, copied(strings["name"]), copied(strings["value"]))
    )
    is_value = value != ""
    follows_sign = tf.reduce_any(previous(space + text, "")[..., None] == ["\n", *subwords.opening_signs], axis=-1)
    opens = previous(~is_value & tf.strings.regex_full_match(text, f"[{SENTENCE_ENDS}]"), True)
    text = with_agreement(text, is_value, is_value, vocabulary.language.agreements)
    return {
        "space": tf.where(is_value & ~follows_sign, " ", space),
        "text": with_capitals(text, opens & ~is_exact) if vocabulary.capitalise else text,
        "name": name,
        "value": value,
    }

"""Merge a word with the value beside it, as "à Le Havre" becomes "au Havre"."""

import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.realisation.pieces import following, previous, with_capitals
from keras_dcnlg.tensors.ops import is_one_of, merged
from keras_dcnlg.tensors.types import Pieces


def with_contractions(pieces: Pieces, language: Language) -> Pieces:
    """Apply the language's `contractions` and `redundant_endings`. The checker knows a text as it was before."""
    text, space, is_value = pieces["text"], pieces["space"], pieces["value"] != ""
    values = tf.where(is_value, text, "")
    if language.contractions:
        at = tf.where(~is_value & (following(values) != ""))  # Each word before a value, and that value.
        after = at + tf.constant([0, 1], tf.int64)
        word, value, gap = tf.gather_nd(text, at), *(tf.gather_nd(one, after) for one in (text, space))
        lowered = tf.strings.lower(word, encoding="utf-8")
        had_capital, merged_word, lost = lowered != word, lowered, tf.zeros_like(word)
        merges = tf.zeros_like(had_capital)
        for rule in reversed(language.contractions):
            own = tf.where(is_one_of(lowered, rule.words), value, "")
            fits = (own != "") & tf.strings.regex_full_match(own, rule.pattern)
            dropped = tf.strings.regex_replace(own, f"^{rule.pattern}$", r"\1")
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

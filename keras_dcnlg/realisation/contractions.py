"""Merge a word with the value beside it, as "à Le Havre" becomes "au Havre"."""

import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.realisation.pieces import following, previous, with_capitals
from keras_dcnlg.tensors.ops import is_one_of, merged
from keras_dcnlg.tensors.types import Pieces


def with_contractions(pieces: Pieces, language: Language) -> Pieces:
    """Apply the language's `contractions` and `redundant_endings`. The checker knows a text as it was before."""
    text, space, is_value = pieces["text"], pieces["space"], pieces["value"] != ""
    values, lowered = tf.where(is_value, text, ""), tf.strings.lower(text, encoding="utf-8")
    for rule in language.contractions:
        is_candidate = ~is_value & is_one_of(lowered, rule.words)
        merges = is_candidate & tf.strings.regex_full_match(tf.where(is_candidate, following(values), ""), rule.pattern)
        is_next = previous(merges, False)
        lost = tf.strings.length(tf.strings.regex_replace(tf.where(is_next, values, ""), f"^{rule.pattern}$", r"\1"))
        rest = tf.strings.substr(text, lost, tf.strings.length(text))
        had_capital = merges & (lowered != text)
        text = tf.where(merges, rule.written, rest)
        text = with_capitals(text, had_capital if rule.written else previous(had_capital, False))
        space = tf.where(is_next & rule.written.endswith("'"), "", space)
        lowered = tf.where(merges, "", lowered)
    for ending, pattern in language.redundant_endings.items():
        before = tf.where(~is_value & (text == ending), previous(values, ""), "")
        text = tf.where(tf.strings.regex_full_match(before, pattern), "", text)
    return merged(pieces, {"text": text, "space": space})

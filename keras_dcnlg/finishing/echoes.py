"""Drop a word that the value before it has said already, which a writer that never sees the value cannot know."""

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.finishing.pieces import previous
from keras_dcnlg.tensors.ops import is_one_of, on_distinct
from keras_dcnlg.values.numerals import units_by_name


def without_echoes(text: tf.Tensor, is_value: tf.Tensor, vocabulary: Vocabulary) -> tf.Tensor:
    """Blank the last word of "a board game game" or of "185 cm metres", in `[batch, pieces]` strings."""
    values = previous(tf.where(is_value, text, ""), "")
    at = tf.where(~is_value & (text != "") & (values != ""))
    words = tf.gather_nd(text, at)
    value, word = (tf.strings.lower(cells, encoding="utf-8") for cells in (tf.gather_nd(values, at), words))
    is_echo = word == on_distinct(lambda cell: tf.strings.regex_replace(cell, r"(?s)^.* (\pL+)$|.*", r"\1"), value)
    for names, rivals in _usual_units(vocabulary):
        measured = tf.where(is_one_of(word, names), value, "")
        any_rival = "|".join(rf"\Q{name}\E" for name in rivals)
        is_echo |= tf.strings.regex_full_match(measured, rf"(?s).*\d ?({any_rival})")
    # "Check In in Osvik" needs both.
    is_echo &= ~is_one_of(word, sorted(vocabulary.language.clause_words.words))
    return tf.tensor_scatter_nd_update(text, at, tf.where(is_echo, "", words))


def _usual_units(vocabulary: Vocabulary) -> list[tuple[list[str], list[str]]]:
    """Return the names of each unit that the texts put after numbers, with those of all units of its dimension."""
    units = units_by_name(vocabulary.language)
    usual = {units[word] for word in map(str.lower, vocabulary.units.values()) if word in units}
    return [
        (
            [name for name in units if units[name] == unit],
            [name for name in units if units[name].split("-")[0] == unit.split("-")[0]],
        )
        for unit in sorted(usual)
    ]

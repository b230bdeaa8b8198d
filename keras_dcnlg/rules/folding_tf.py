"""Unicode case folding with lookup tables, because TF Serving's build lacks the data for `CaseFoldUTF8`."""

import functools
import unicodedata

import numpy as np
import regex
import tensorflow as tf

from keras_dcnlg.rules.folding import fold_key
from keras_dcnlg.tensors.ops import ints, string_table
from keras_dcnlg.tensors.ragged import joined_rows, row_ids, split_at

_NOT_ASCII = r"[^\x00-\x7f]"
_LAST_FOLDED = 0x2FFFF  # Beyond it are only ideographs, private characters and `_INVISIBLE`.
_UNCHANGED = "X"  # No folded text has a capital.
_INVISIBLE = r"[\x{e0000}-\x{e0fff}]"


def fold(texts: tf.Tensor) -> tf.Tensor:
    """Fold `[texts]` strings, so that case, ligatures, full-width letters and the encoding of accents do not matter.

    The result is Unicode's NFKC_Casefold, with its letters decomposed.
    """
    spellings, combining_classes = folding_tables()
    runs = _split_characters(tf.strings.regex_replace(tf.strings.lower(texts), _INVISIBLE, ""))
    folded = spellings.lookup(runs.flat_values)
    runs = _split_characters(
        joined_rows(runs.with_flat_values(tf.where(folded == _UNCHANGED, runs.flat_values, folded)))
    )
    # The accents on one letter can be typed in any order.
    classes = combining_classes.lookup(runs.flat_values)
    letters = tf.cumsum(ints(classes == 0)) + row_ids(runs)
    order = tf.argsort(tf.cast(letters, tf.int64) * 256 + tf.cast(classes, tf.int64), stable=True)
    return joined_rows(runs.with_flat_values(tf.gather(runs.flat_values, order)))


@functools.cache
def folding_tables() -> tuple[tf.lookup.StaticHashTable, tf.lookup.StaticHashTable]:
    """Return the tables of each character's folded spelling and of its combining class."""
    characters = np.arange(0x80, _LAST_FOLDED + 1, dtype="<u4").tobytes().decode("utf-32-le", "ignore")
    changed = regex.findall(r"[\p{Changes_When_Casefolded}\P{Decomposition_Type=None}]", characters)
    spellings = {one: folded for one in changed if (folded := _fold_character(one)) != one}
    spellings |= dict.fromkeys(regex.findall(r"\p{Default_Ignorable_Code_Point}", characters), "")
    classes = {one: unicodedata.combining(one) for one in regex.findall(r"\P{ccc=0}", characters)}
    with tf.init_scope():
        return string_table(spellings, _UNCHANGED), string_table(classes, 0)


def _fold_character(character: str) -> str:
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", character).casefold())
    # A sign such as "≠" stays whole: its stroke would count as a word.
    return "".join(fold_key(one) if one.isalpha() or unicodedata.category(one)[0] == "M" else one for one in folded)


def _split_characters(texts: tf.Tensor) -> tf.RaggedTensor:
    """Split into runs of ASCII and single other characters."""
    return split_at(texts, _NOT_ASCII, _NOT_ASCII)

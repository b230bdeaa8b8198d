"""`tokens.py` in the graph. Case is folded with lookup tables, as TF Serving's build lacks the data for `CaseFoldUTF8`.

Unlike Python's, these keep a run of unspaced script as one word, and split "U.S." and "it's" at their signs.
"""

import functools
import re
import unicodedata

import numpy as np
import regex
import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.tensors.ops import ints, joined_rows, row_ids, split_at, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.tokens import CELL_WORD, COUNTED_WORD, MAX_CELL_WORDS, WORD_OR_SIGN, fold_key, phrase_key

_WORD_OR_ELSE = r"(?s)(\d+(?:[.,]\d+)+|[\pL\pM\pN]+)|."
_NOT_ASCII = r"[^\x00-\x7f]"
_LAST_FOLDED = 0x2FFFF  # Beyond it are only ideographs, private characters and `_INVISIBLE`.
_UNCHANGED = "X"  # What the table gives for a character that folds to itself. No folded text has a capital.
_INVISIBLE = r"[\x{e0000}-\x{e0fff}]"


def spaced_words(texts: tf.Tensor) -> tf.Tensor:
    """Return each text's words and numbers in lower case, each with a space after it, and no signs."""
    return tf.strings.lower(tf.strings.regex_replace(texts, _WORD_OR_ELSE, r"\1 "), encoding="utf-8")


def split_tokens(texts: tf.Tensor) -> tf.RaggedTensor:
    """Split `[texts]` into runs of letters and digits, and single signs."""
    return split_at(texts, r"[^\pL\pM\pN]", r"[^\pL\pM\pN\s]")


def words_of_cells(cells: tf.Tensor) -> tf.Tensor:
    """Return `[cells, any]`: `words_of_cell` for each of `[cells]` strings, but with their case, padded with ""."""
    words = split_at(cells, f"(?s){CELL_WORD}|.", CELL_WORD)[:, :MAX_CELL_WORDS]
    return words.to_tensor("")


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
    spellings = {character: folded for character in changed if (folded := _fold_character(character)) != character}
    spellings |= dict.fromkeys(regex.findall(r"\p{Default_Ignorable_Code_Point}", characters), "")
    classes = {mark: unicodedata.combining(mark) for mark in regex.findall(r"\P{ccc=0}", characters)}
    with tf.init_scope():
        return string_table(spellings, _UNCHANGED), string_table(classes, 0)


def _fold_character(character: str) -> str:
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", character).casefold())
    # A sign such as "≠" stays whole: its stroke would count as a word.
    return "".join(
        fold_key(part) if part.isalpha() or unicodedata.category(part)[0] == "M" else part for part in folded
    )


def _split_characters(texts: tf.Tensor) -> tf.RaggedTensor:
    """Split into runs of ASCII and single other characters."""
    return split_at(texts, _NOT_ASCII, _NOT_ASCII)


def phrase_keys(texts: tf.Tensor) -> tf.Tensor:
    """Return the `phrase_key` of each string."""
    spaced = tf.strings.regex_replace(tf.strings.lower(texts, encoding="utf-8"), WORD_OR_SIGN, r"\1 ")
    return tf.strings.regex_replace(tf.strings.regex_replace(spaced, "^ +", ""), "([^ ]+) *", r" \1 ")


def count_matches(texts: tf.Tensor, pattern: str) -> tf.Tensor:
    """Return how often each string has the pattern."""
    marked, bare = (tf.strings.regex_replace(texts, pattern, rewrite) for rewrite in ("x", ""))
    return tf.strings.length(marked) - tf.strings.length(bare)


def count_words(texts: tf.Tensor) -> tf.Tensor:
    """Return the number of words in each string. In a script without spaces, each character is a word."""
    return count_matches(texts, COUNTED_WORD)


def phrase_pattern(phrase: str) -> str:
    """Return the pattern that finds a phrase in the result of `phrase_keys`."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", phrase_key(phrase))


def pronouns_of(facts: Facts, language: Language) -> tf.Tensor:
    """Return `[batch]` strings: the pronouns of each gender that an input gives, separated by spaces."""
    objects = facts["value"][..., 1]
    is_asked = tf.strings.regex_full_match(facts["relation_name"], language.gender_relation)
    words = [tf.zeros_like(objects[:, 0])]
    for gender in language.genders:
        is_short = is_asked & tf.strings.regex_full_match(objects, gender.short_value)
        gives = tf.reduce_any(tf.strings.regex_full_match(objects, gender.value) | is_short, axis=1)
        words.append(tf.where(gives, " ".join(gender.pronouns), ""))
    return tf.strings.join(words, " ")

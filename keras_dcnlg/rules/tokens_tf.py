"""`tokens.py` in the graph, as far as licences and contexts need it.

Unlike Python's, these keep a run of unspaced script as one word, and split "U.S." and "it's" at their signs.
"""

import tensorflow as tf

from keras_dcnlg.rules.tokens import CELL_WORD, MAX_CELL_WORDS
from keras_dcnlg.tensors.ragged import split_at

_WORD_OR_ELSE = r"(?s)(\d+(?:[.,]\d+)+|[\pL\pM\pN]+)|."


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

"""Chosen words and positions to a cased, punctuated text."""

import tensorflow as tf

from keras_dcnlg.alignment.tokens import GLUE, SENTENCE_ENDS
from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_WORD, Vocabulary
from keras_dcnlg.text.ops import take

# Only plain words take a capital: "iPhone", "e2e" and "a@b.org" stay as they are.
_PLAIN_LOWER_CASE = r"\p{Ll}[\p{Ll}\pM'’-]*([ ,][\pL\pM\d ,.'’-]*)?"


def realise(word: tf.Tensor, key: tf.Tensor, position_text: tf.Tensor, vocabulary: Vocabulary) -> tf.Tensor:
    """Write `[batch, tokens]` choices out as `[batch]` texts.

    A token with a `key` is the text of that position; any other is its `word`. A row ends at its first `EDGE`.
    """
    entries = [""] * FIRST_WORD + vocabulary.words
    bare = [entry.strip(GLUE) for entry in entries]

    def of_word(flags: list[bool]) -> tf.Tensor:
        return tf.gather(flags, word)

    copied = take(position_text, tf.maximum(key - 1, 0))
    pieces = tf.where((key > 0) & (word < FIRST_WORD), copied, tf.gather(bare, word))
    doubles_stop = (pieces == ".") & (key == 0) & tf.strings.regex_full_match(_previous(pieces, ""), r"(?s).+[.!?]")
    pieces = tf.where(doubles_stop, "", pieces)

    if vocabulary.capitalise:
        opens = _previous(of_word([entry.lstrip(GLUE) in tuple(SENTENCE_ENDS) for entry in entries]), True)
        opens |= _previous(opens & of_word([len(text) == 1 and not text.isalnum() for text in bare]), False)
        lower = opens & tf.strings.regex_full_match(pieces, _PLAIN_LOWER_CASE)
        pieces = tf.where(lower, _capitalised(pieces), pieces)

    joined = of_word([entry.startswith(GLUE) for entry in entries])
    joined |= _previous(of_word([entry.endswith(GLUE) for entry in entries]), True)
    spaced = tf.where(joined | doubles_stop, "", " ") + pieces
    ended = tf.cumsum(tf.cast(word <= EDGE, tf.int32) * tf.cast(key == 0, tf.int32), axis=1) > 0
    return tf.strings.reduce_join(tf.where(ended, "", spaced), axis=1)


def _previous(tokens: tf.Tensor, first: str | bool) -> tf.Tensor:
    return tf.concat([tf.fill([tf.shape(tokens)[0], 1], first), tokens[:, :-1]], axis=1)


def _capitalised(pieces: tf.Tensor) -> tf.Tensor:
    initial = tf.strings.substr(pieces, 0, 1, unit="UTF8_CHAR")
    return tf.strings.upper(initial, encoding="utf-8") + tf.strings.regex_replace(
        pieces, r"(?s)^.", "", replace_global=False
    )

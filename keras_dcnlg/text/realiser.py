"""Chosen words and positions to a cased, punctuated text.

A text is a row of pieces, as a dict of `[batch, pieces]` strings: the `space` before each and its `text`, and for a
value its slot's `name` and the `value` as the input gave it. A piece with no text is padding.
"""

import tensorflow as tf

from keras_dcnlg.alignment.tokens import GLUE, SENTENCE_ENDS
from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_WORD, Vocabulary
from keras_dcnlg.data.requests import ESCAPED
from keras_dcnlg.text.ops import Features, ints, take

# Only plain words take a capital: "iPhone", "e2e" and "a@b.org" stay as they are.
_PLAIN_LOWER_CASE = r"\p{Ll}[\p{Ll}\pM'’-]*([ ,][\pL\pM\d ,.'’-]*)?"
_TAKES_AN = r"(?s)((?i:[aeiouàáâäéèêíóöü]|hour|hon[eo]|heir)|[FHLMNRSX][A-Z]{0,2}\b|8|1[18]([^\d]|$)).*"
_TAKES_A = r"(?s)((?i:uni[^nm]|us[eua]|ut[aei]|ur[aiou]|uk|eu|one\b|ouija)|U[A-Z.]).*"


def write_pieces(tokens: Features, source: Features, strings: Features, vocabulary: Vocabulary) -> Features:
    """Write `[batch, tokens]` choices out. A row ends at its first `EDGE`.

    A token with a `form` is that form's text, one with a `key` is that position's, and any other is its `word`.
    """
    word, key, form = tokens["word"], tokens["key"], tokens["form"]
    entries = [""] * FIRST_WORD + vocabulary.words
    bare = [entry.strip(GLUE) for entry in entries]

    def of_word(flags: list[bool]) -> tf.Tensor:
        return tf.gather(flags, word)

    def copied(cells: tf.Tensor) -> tf.Tensor:
        return take(cells, tf.maximum(key - 1, 0))

    text = tf.where((key > 0) & (word < FIRST_WORD), copied(strings["text"]), tf.gather(bare, word))
    text = tf.where(form > 0, take(strings["form_text"], tf.maximum(form - 1, 0)), text)
    ended = tf.cumsum(ints((word <= EDGE) & (key == 0)), axis=1) > 0
    value = tf.where((key > 0) & ~ended, copied(strings["value"]), "")
    text = tf.where(ended, "", text)
    doubles_stop = (text == ".") & (key == 0) & tf.strings.regex_full_match(_previous(text, ""), r"(?s).+[.!?]")
    if {"a", "an", "the"} <= set(bare[: len(bare) - vocabulary.added_words]):
        text = _with_english_articles(text, key > 0, value != "")

    if vocabulary.capitalise:
        opens = _previous(of_word([entry.lstrip(GLUE) in tuple(SENTENCE_ENDS) for entry in entries]), True)
        opens |= _previous(opens & of_word([len(sign) == 1 and not sign.isalnum() for sign in bare]), False)
        is_exact = (value != "") & (form == 0) & (copied(source["verbatim"]) > 0)
        text = tf.where(
            opens & ~is_exact & tf.strings.regex_full_match(text, _PLAIN_LOWER_CASE), _capitalised(text), text
        )

    joined = of_word([entry.startswith(GLUE) for entry in entries])
    joined |= _previous(of_word([entry.endswith(GLUE) for entry in entries]), False)
    return {
        "space": tf.where(joined, "", " "),
        "text": tf.where(doubles_stop, "", text),
        "name": tf.where(value != "", copied(strings["name"]), ""),
        "value": value,
    }


def whole_sentences(pieces: Features) -> tf.Tensor:
    """`[batch, pieces]`: false after the last sentence end."""
    ends = (pieces["value"] == "") & tf.strings.regex_full_match(pieces["text"], f"[{SENTENCE_ENDS}]")
    return tf.cumsum(ints(ends), axis=1, reverse=True) > 0


def join_pieces(pieces: Features) -> Features:
    """`[batch]` strings: the `text`, and its `spans` with one `start | end | value` a line, in characters."""
    filled = pieces["text"] != ""
    spaced = tf.where(filled & (tf.cumsum(ints(filled), axis=1) > 1), pieces["space"], "") + pieces["text"]
    end = tf.cumsum(tf.strings.length(spaced, unit="UTF8_CHAR"), axis=1)
    start = end - tf.strings.length(pieces["text"], unit="UTF8_CHAR")
    is_value = filled & (pieces["value"] != "")
    values = tf.boolean_mask(pieces["value"], is_value)
    for character, escape in ESCAPED.items():
        values = tf.strings.regex_replace(values, f"[\\x{ord(character):02x}]", escape.replace("\\", "\\\\"))
    lines = tf.strings.join([*(tf.as_string(tf.boolean_mask(edge, is_value)) for edge in (start, end)), values], " | ")
    spans = tf.strings.unsorted_segment_join(lines, tf.where(is_value)[:, 0], tf.shape(end)[0], separator="\n")
    return {"text": tf.strings.reduce_join(spaced, axis=1), "spans": spans}


def _with_english_articles(text: tf.Tensor, is_copied: tf.Tensor, is_value: tf.Tensor) -> tf.Tensor:
    """The model cannot see how a new value or a new relation's word starts."""
    following = tf.concat([tf.where(is_copied, text, "")[:, 1:], tf.zeros_like(text[:, :1])], axis=1)
    takes_an = tf.strings.regex_full_match(following, _TAKES_AN) & ~tf.strings.regex_full_match(following, _TAKES_A)
    is_article = ~is_value & (following != "") & ((text == "a") | (text == "an") | (text == "the"))
    mended = tf.where(text == "the", text, tf.where(takes_an, "an", "a"))
    return tf.where(is_article, tf.where(tf.strings.regex_full_match(following, "(?s)[Tt]he .*"), "", mended), text)


def _previous(tokens: tf.Tensor, first: str | bool) -> tf.Tensor:
    return tf.concat([tf.fill([tf.shape(tokens)[0], 1], first), tokens[:, :-1]], axis=1)


def _capitalised(pieces: tf.Tensor) -> tf.Tensor:
    initial = tf.strings.substr(pieces, 0, 1, unit="UTF8_CHAR")
    return tf.strings.upper(initial, encoding="utf-8") + tf.strings.regex_replace(
        pieces, r"(?s)^.", "", replace_global=False
    )

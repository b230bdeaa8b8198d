"""From the words and positions that a pointer model chose to `Pieces`, with their case and spacing."""

from collections.abc import Sequence

import tensorflow as tf

from keras_dcnlg.language.base import Agreement
from keras_dcnlg.lexicon.vocabulary import BOS_EOS, FIRST_WORD, Vocabulary
from keras_dcnlg.rules.tokens import GLUE, SENTENCE_ENDS
from keras_dcnlg.tensors.ops import ints, take
from keras_dcnlg.tensors.types import Pieces, Source, SourceStrings, Tokens

# Only plain words take a capital: "iPhone", "e2e" and "a@b.org" stay as they are.
_PLAIN_LOWER_CASE = r"\p{Ll}[\p{Ll}\pM'’-]*([ ,][\pL\pM\d ,.'’-]*)?"


def write_pieces(tokens: Tokens, source: Source, strings: SourceStrings, vocabulary: Vocabulary) -> Pieces:
    """Write `[batch, tokens]` choices out. A row ends at its first `BOS_EOS`.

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
    ended = tf.cumsum(ints((word <= BOS_EOS) & (key == 0)), axis=1) > 0
    value = tf.where((key > 0) & ~ended, copied(strings["value"]), "")
    text = tf.where(ended, "", text)
    doubles_stop = (text == ".") & (key == 0) & tf.strings.regex_full_match(_previous(text, ""), r"(?s).+[.!?]")
    text = _with_agreement(text, key > 0, value != "", vocabulary.language.agreements)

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


def _with_agreement(
    text: tf.Tensor, is_copied: tf.Tensor, is_value: tf.Tensor, rules: Sequence[Agreement]
) -> tf.Tensor:
    """Make each word suit the copied piece after it, whose spelling the model never sees."""
    following = tf.concat([tf.where(is_copied, text, "")[:, 1:], tf.zeros_like(text[:, :1])], axis=1)
    mended = text
    for rule in reversed(rules):
        is_subject_to = ~is_value & tf.reduce_any(text[..., None] == rule.words, axis=-1)
        mended = tf.where(is_subject_to & tf.strings.regex_full_match(following, rule.pattern), rule.written, mended)
    return mended


def _previous(tokens: tf.Tensor, first: str | bool) -> tf.Tensor:
    return tf.concat([tf.fill([tf.shape(tokens)[0], 1], first), tokens[:, :-1]], axis=1)


def _capitalised(pieces: tf.Tensor) -> tf.Tensor:
    initial = tf.strings.substr(pieces, 0, 1, unit="UTF8_CHAR")
    return tf.strings.upper(initial, encoding="utf-8") + tf.strings.regex_replace(
        pieces, r"(?s)^.", "", replace_global=False
    )

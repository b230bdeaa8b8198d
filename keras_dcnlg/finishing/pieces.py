"""From the words and positions that a pointer model chose to `Pieces`, with their case and spacing."""

import re
from collections.abc import Sequence

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD, Vocabulary
from keras_dcnlg.language.base import Agreement
from keras_dcnlg.tensors.ops import ints, is_one_of, on_distinct, take
from keras_dcnlg.tensors.types import Pieces, Source, SourceStrings, Tokens
from keras_dcnlg.values.formats_tf import capitalised
from keras_dcnlg.values.numerals import count_pattern, one_pattern
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS, TAG

# Only plain words take a capital: "iPhone", "e2e" and "a@b.org" stay as they are.
_PLAIN_LOWER_CASE = r"\p{Ll}[\p{Ll}\pM'’-]*([ ,][\pL\pM\d ,.'’-]*)?"
_SPACED = r"[\p{Latin}\p{Greek}\p{Cyrillic}\d]"
NESTED_TAGS = 4  # So many may stand between two sentences.


def write_pieces(tokens: Tokens, source: Source, strings: SourceStrings, vocabulary: Vocabulary) -> Pieces:
    """Write `[batch, tokens]` choices out. A row ends at its first `BOS_EOS`.

    A token with a `form` is that form's text, one with a `key` is that position's, and any other is its `word`.
    """
    word, key, form = tokens["word"], tokens["key"], tokens["form"]
    entries = [""] * FIRST_WORD + vocabulary.words

    def copied(cells: tf.Tensor) -> tf.Tensor:
        return take(cells, tf.maximum(key - 1, 0))

    bare = tf.gather([entry.strip(GLUE) for entry in entries], word)
    text = tf.where((key > 0) & (word < FIRST_WORD), copied(strings["text"]), bare)
    text = tf.where(form > 0, take(strings["form_text"], tf.maximum(form - 1, 0)), text)
    ended = tf.cumsum(ints((word <= BOS_EOS) & (key == 0)), axis=1) > 0
    value = tf.where((key > 0) & ~ended, copied(strings["value"]), "")
    is_exact = (value != "") & (form == 0) & (copied(source["verbatim"]) > 0)
    text, space = as_running_text(tf.where(ended, "", text), word, entries, key > 0, value != "", is_exact, vocabulary)
    return {"space": space, "text": text, "name": tf.where(value != "", copied(strings["name"]), ""), "value": value}


def as_running_text(
    text: tf.Tensor,
    word: tf.Tensor,
    entries: Sequence[str],
    is_copied: tf.Tensor,
    is_value: tf.Tensor,
    is_exact: tf.Tensor,
    vocabulary: Vocabulary,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return `[batch, pieces]` strings with their agreement and capitals, and the space before each.

    `word` has each one's place in the `entries`, which are tokens with their `GLUE`. An exact value keeps its case.
    """
    bare = [entry.strip(GLUE) for entry in entries]

    def of_word(flags: list[bool]) -> tf.Tensor:
        return tf.gather(flags, word)

    text = _with_grammatical_number(text, word, entries, is_value, vocabulary)
    text = with_agreement(text, is_copied, is_value, vocabulary.language.agreements)

    if vocabulary.capitalise:
        opens = previous(of_word([entry.lstrip(GLUE) in tuple(SENTENCE_ENDS) for entry in entries]), True)
        is_sign = of_word(
            [(len(token) == 1 and not token.isalnum()) or bool(re.fullmatch(TAG, token)) for token in bare]
        )
        for _ in range(NESTED_TAGS if vocabulary.is_html else 1):
            opens |= previous(opens & is_sign, False)
        text = with_capitals(text, opens & ~is_exact)

    joined = of_word([entry.startswith(GLUE) for entry in entries])
    joined |= previous(of_word([entry.endswith(GLUE) for entry in entries]), False)
    if not vocabulary.language.space:
        ends_spaced = tf.strings.regex_full_match(previous(text, ""), f"(?s).*{_SPACED}")
        joined |= ~(ends_spaced & tf.strings.regex_full_match(text, f"(?s){_SPACED}.*"))
    return text, tf.where(joined, "", " ")


def with_capitals(text: tf.Tensor, opens: tf.Tensor) -> tf.Tensor:
    """Give a capital to each plain word that `opens` a sentence."""

    def if_plain(words: tf.Tensor) -> tf.Tensor:
        return tf.where(tf.strings.regex_full_match(words, _PLAIN_LOWER_CASE), capitalised(words), words)

    return tf.where(opens, on_distinct(if_plain, tf.where(opens, text, "")), text)


def with_agreement(text: tf.Tensor, is_copied: tf.Tensor, is_value: tf.Tensor, rules: Sequence[Agreement]) -> tf.Tensor:
    """Make each word suit the copied piece after it, whose spelling the model never sees."""
    if not rules:
        return text
    copied, words = following(tf.where(is_copied, text, "")), {word for rule in rules for word in rule.words}
    at = tf.where(~is_value & (copied != ""))  # Few pieces stand before a value, so the rules see only those.
    at = tf.gather(at, tf.where(is_one_of(tf.gather_nd(text, at), sorted(words)))[:, 0])
    word, copied, second, earlier = (
        tf.gather_nd(cells, at) for cells in (text, copied, following(following(text)), previous(text, ""))
    )
    mended = word
    for rule in reversed(rules):
        fits = is_one_of(word, rule.words) & tf.strings.regex_full_match(copied, rule.pattern)
        if rule.then:
            fits &= tf.strings.regex_full_match(second, rule.then)
        if rule.after:
            fits &= tf.strings.regex_full_match(earlier, rule.after)
        before, placeholder, after = rule.written.partition("{}")
        mended = tf.where(fits, before + word + after if placeholder else rule.written, mended)
    return tf.tensor_scatter_nd_update(text, at, mended)


def previous(tokens: tf.Tensor, first: str | int) -> tf.Tensor:
    """Return the token before each of `[batch, tokens]`."""
    return tf.pad(tokens[:, :-1], [[0, 0], [1, 0]], constant_values=first)


def _with_grammatical_number(
    text: tf.Tensor, word: tf.Tensor, entries: Sequence[str], is_value: tf.Tensor, vocabulary: Vocabulary
) -> tf.Tensor:
    """Make a counted word singular after a value such as 1, and plural after any other number."""
    if not vocabulary.singulars:
        return text
    before = previous(tf.where(is_value, text, ""), "")
    plurals = {singular: plural for plural, singular in vocabulary.singulars.items()}
    is_one = tf.strings.regex_full_match(before, one_pattern(vocabulary.language))
    is_more = ~is_one & tf.strings.regex_full_match(before, f"(?i){count_pattern(vocabulary.language)}")
    for forms, is_due in ((vocabulary.singulars, is_one), (plurals, is_more)):
        other = tf.gather([forms.get(entry.lower(), "") for entry in entries], word)
        text = tf.where((other != "") & (text != "") & is_due, other, text)
    return text


def following(text: tf.Tensor) -> tf.Tensor:
    """Return the string after each of `[batch, tokens]`."""
    return tf.pad(text[:, 1:], [[0, 0], [0, 1]], constant_values="")

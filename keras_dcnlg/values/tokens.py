"""What a token is, how it records the spaces around it, and how words and phrases are compared and counted."""

import unicodedata
from collections.abc import Sequence

import regex

from keras_dcnlg.language.base import Gender, Language

# Scripts that are written without spaces count one character as a word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
GLUE = "￭"  # On a token's edge, it means that no space stands on that side.
SENTENCE_ENDS = ".!?。！？"
TAG = r"</?([A-Za-z][A-Za-z0-9]*)(?:\s[^<>]*)?/?>"
ENTITY = r"&(?:[A-Za-z]+|#[0-9]+|#x[0-9A-Fa-f]+);"
TOKEN = regex.compile(
    rf"(?V1){TAG}|{ENTITY}|"
    rf"(?P<word>(?:\p{{Lu}}\.){{2,}}|\d+(?:[.,]\d+)+|(?:{LETTER}|\d)+|(?<!\s)['’]s\b)|[{UNSPACED}]\p{{M}}*|[^\s{GLUE}]"
)
CELL_WORD = rf"[{UNSPACED}]|[0-9]+(?:[.,][0-9]+)+|[^{UNSPACED}\pP\pS\pZ\pC]+"
MAX_CELL_WORDS = 24  # How many of a long cell's words a model may copy singly.
CELL_WORDS = regex.compile(CELL_WORD)
WORD_OR_SIGN = rf"(?s)([{UNSPACED}]|[^{UNSPACED}\pP\pS\pZ\pC]+|[^\p{{Pd}}\p{{Pc}}\pZ\pC])|."
COUNTED_WORD = rf"[{UNSPACED}]|[^{UNSPACED}\pZ\pC]+|[^\pZ\t\n\v\f\r]"


def words_of_cell(cell: str) -> list[str]:
    """Return the words that a text may take from inside a cell, in lower case."""
    return CELL_WORDS.findall(cell.lower())[:MAX_CELL_WORDS]


def fold_key(word: str) -> str:
    """Return the key under which `fold` finds a word of a vocabulary, which may be stored composed."""
    return unicodedata.normalize("NFD", word)


def phrase_key(text: str) -> str:
    """Return the words and signs in lower case, each with a space on both sides. A dash counts as a space.

    A text contains a phrase if `phrase_key(phrase) in phrase_key(text)`.
    """
    return "".join(f" {word} " for word in regex.findall(WORD_OR_SIGN, text.lower()) if word)


def allowed_pronouns(triples: Sequence[tuple[str, str, str]], language: Language) -> list[str]:
    """Return the pronouns of each gender that some triple gives."""

    def gives(gender: Gender, relation: str, value: str) -> bool:
        is_asked = regex.fullmatch(language.gender_relation, relation)
        return bool(regex.fullmatch(gender.value, value) or (is_asked and regex.fullmatch(gender.short_value, value)))

    given = [gender for gender in language.genders if any(gives(gender, *triple[1:]) for triple in triples)]
    return [word for gender in given for word in gender.pronouns]

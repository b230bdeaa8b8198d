"""What a token is, and how it records the spaces around it."""

import regex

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
MAX_CELL_WORDS = 24
CELL_WORDS = regex.compile(CELL_WORD)


def words_of_cell(cell: str) -> list[str]:
    """Return the words that a text may take from inside a cell, in lower case."""
    return CELL_WORDS.findall(cell.lower())[:MAX_CELL_WORDS]

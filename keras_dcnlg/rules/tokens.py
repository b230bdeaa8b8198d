"""What a token is, and how it records the spaces around it."""

import regex

# Scripts that are written without spaces count one character as a word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
GLUE = "￭"  # On a token's edge, it means that no space stands on that side.
SENTENCE_ENDS = ".!?。！？"
TOKEN = regex.compile(
    rf"(?V1)(?P<word>(?:\p{{Lu}}\.){{2,}}|\d+(?:[.,]\d+)+|(?:{LETTER}|\d)+|(?<!\s)['’]s\b)|[{UNSPACED}]\p{{M}}*|[^\s{GLUE}]"
)

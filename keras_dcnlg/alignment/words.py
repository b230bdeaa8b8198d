"""Words reduced to keys that ignore case, accents, punctuation and the spelling of numbers."""

from functools import lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii

# Scripts that are written without spaces count one character as a word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"(?V1)\d{{1,3}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+(?!\.?\d))?|{LETTER}+|[{UNSPACED}&]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve "
    "thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
)
_TENS = "thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = dict(zip(f"{_NUMBERS} {_TENS}".split(), [*range(21), *range(30, 100, 10)], strict=True))


class Word(NamedTuple):
    key: str
    start: int
    end: int


def find_words(text: str) -> list[Word]:
    return [Word(_key(match[0]), *match.span()) for match in _WORD.finditer(text)]


@lru_cache(maxsize=100_000)
def text_key(text: str) -> str:
    """Equal for spellings such as "A.S. Roma" and "AS Roma", or "1,533" and "1533.0"."""
    return "".join(word.key for word in find_words(text))


@lru_cache(maxsize=100_000)
def _key(word: str) -> str:
    if word[0].isdigit():
        whole, _, fraction = word.replace(",", "").partition(".")
        # The brackets keep "1 2" apart from "12".
        return f"<{whole.lstrip('0') or '0'}{f'.{fraction}'.rstrip('0').rstrip('.')}>"
    if word == "&":
        return "and"
    return word if _UNSPACED.match(word) else anyascii(word).lower() or word

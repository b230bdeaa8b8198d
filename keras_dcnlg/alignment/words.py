"""Words reduced to keys that ignore case, accents, punctuation and the spelling of numbers."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii

from keras_dcnlg.rules.tokens import LETTER, UNSPACED

_UNSPACED = regex.compile(f"[{UNSPACED}]")
PLAIN_SEPARATORS = (",", ".")  # Those of English, and of numbers in data files.


class Word(NamedTuple):
    key: str
    start: int
    end: int


def find_words(text: str, separators: tuple[str, str] = PLAIN_SEPARATORS) -> list[Word]:
    """Return the words of a text whose numbers have these `Language.separators`."""
    return [
        Word(_number_key(match) if match["whole"] else _key(match[0]), *match.span())
        for match in _word_pattern(*separators).finditer(text)
    ]


@lru_cache(maxsize=100_000)
def text_key(text: str, separators: tuple[str, str] = PLAIN_SEPARATORS) -> str:
    """Return a key that is equal for spellings such as "A.S. Roma" and "AS Roma", or "1,533" and "1533.0"."""
    return "".join(word.key for word in find_words(text, separators))


@cache
def _word_pattern(group: str, decimal: str) -> regex.Pattern[str]:
    between = r"\p{Zs}" if group.isspace() else regex.escape(group)
    point = f"[{regex.escape(decimal)}.]"  # Writers of any language may use a point.
    grouped = rf"{'(?!0)' * (group == '.')}(?P<whole>\d{{1,3}}(?:{between}\d{{3}})+)(?!\d)(?:{point}(?P<fraction>\d+))?"
    plain = rf"(?P<whole>\d+)(?:{point}(?P<fraction>\d+)(?!{point}?\d))?"
    return regex.compile(rf"(?V1){grouped}|{plain}|{LETTER}+|[{UNSPACED}&]")


def _number_key(match: regex.Match[str]) -> str:
    whole, fraction = "".join(filter(str.isdigit, match["whole"])), f".{match['fraction'] or ''}"
    return f"<{whole.lstrip('0') or '0'}{fraction.rstrip('0').rstrip('.')}>"  # The brackets keep "1 2" apart from "12".


@lru_cache(maxsize=100_000)
def _key(word: str) -> str:
    if word == "&":
        return "and"
    return word if _UNSPACED.match(word) else anyascii(word).lower() or word


def count_words(text: str) -> int:
    """Count a text's words. In a script without spaces, each character is one."""
    return len(_UNSPACED.sub(r" \g<0> ", text).split())


def lacks_spaces(texts: Iterable[str]) -> bool:
    """Return whether most of the texts' words are in a script without spaces."""
    whole = " ".join(texts)
    return 2 * len(_UNSPACED.findall(whole)) > count_words(whole)

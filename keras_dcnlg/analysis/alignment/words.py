"""Words as keys that ignore case, accents, punctuation and the spelling of numbers, and the spellings of a value."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.dates import date_spellings
from keras_dcnlg.values.tokens import LETTER, UNSPACED

_UNSPACED = regex.compile(f"[{UNSPACED}]")
PLAIN_SEPARATORS = (",", ".")  # Those of English, and of numbers in data files.
STEM = 4  # Words that share their first so many letters count as forms of one word.


class Word(NamedTuple):
    """`text[start:end]` is a word with this key. A number's key is in angle brackets, as in "<1533>"."""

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
def word_keys(text: str, separators: tuple[str, str] = PLAIN_SEPARATORS) -> tuple[str, ...]:
    return tuple(word.key for word in find_words(text, separators))


def text_key(text: str, separators: tuple[str, str] = PLAIN_SEPARATORS) -> str:
    """Return a key that is equal for spellings such as "A.S. Roma" and "AS Roma", or "1,533" and "1533.0"."""
    return "".join(word_keys(text, separators))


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


class Match(IntEnum):
    """How a mention was found, surest first."""

    WHOLE = 0
    SHORTENED = 1  # "Osvik" for "Osvik, Norland".
    FUZZY = 2  # With a few letters changed.
    INITIALS = 3
    LAST_WORD = 4  # A surname, say.
    PARAPHRASE = 5  # A learnt phrase.


@lru_cache(maxsize=100_000)
def variants(value: str, language: Language) -> dict[str, Match]:
    """Return the key of each spelling of `value`, with the kind of match it makes."""
    if spelt := date_spellings(value, language):
        return {text_key(text, language.separators): Match.WHOLE for text in spelt.values()}
    plain = value.strip('"').replace("_", " ")
    bare = regex.sub(r"\s*\([^()]*\)$", "", plain)
    # "Osvik, Norland" may be cut at its comma, but a list may not.
    is_place = ",_" in value or (bare.istitle() and bare.count(",") == 1)
    head = bare.partition(", ")[0] if is_place else bare
    is_quantity = regex.fullmatch(r"[-+]?[\d.,]+", bare)
    spellings = [(plain, Match.WHOLE), (bare, Match.SHORTENED if is_quantity else Match.WHOLE)]
    article, _, rest = bare.partition(" ")
    spellings += [
        (head, Match.SHORTENED),
        (rest if article.lower() in language.definite_articles else bare, Match.SHORTENED),
    ]
    words = head.split()
    if len(words) > 1 and head[0].isupper():
        if "_" in value and words[-1].islower():  # A title's class word, as in "Greek_language".
            spellings.append((" ".join(words[:-1]), Match.SHORTENED))
        if len(initials := [word[0] for word in words if word[0].isupper()]) > 1:
            spellings.append(("".join(initials), Match.INITIALS))
        if words[-1].istitle() and len(words[-1]) > 2:
            spellings.append((words[-1], Match.LAST_WORD))
    # A number in the data may be plain, or typed as the language writes it.
    return {
        key: match
        for text, match in sorted(spellings, key=lambda pair: -pair[1])
        for separators in (PLAIN_SEPARATORS, language.separators)
        if (key := text_key(text, separators))
    }

"""All that the matcher knows of English."""

import re
from functools import lru_cache

from keras_dcnlg.language.en import NUMBER_WORDS, English

ENGLISH = English("en")
LOW, MIDDLE, HIGH = range(3)

# The first word of each group stands for the rest.
_SYNONYMS = ("family child children kid", "price cost", "less under below", "more over above", "center centre")
_SUFFIXES = tuple(
    (re.compile(pattern), ending)
    for pattern, ending in (
        (r"(?<=..)ies$", "y"),
        (r"(?<=..[^su])s$", ""),
        (r"(?<=....)ly$|(?<=...)(?:ed|ing)$", ""),
        (r"(?<=...)e$", ""),
    )
)


def _without_suffixes(word: str) -> str:
    for pattern, ending in _SUFFIXES:
        word = pattern.sub(ending, word)
    return word


_SAME = {_without_suffixes(word): _without_suffixes(group.split()[0]) for group in _SYNONYMS for word in group.split()}


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Return the stem of a key from `find_words`. It is equal for "rated" and "ratings", and for "five" and "5"."""
    if word in NUMBER_WORDS:
        return f"<{NUMBER_WORDS[word]}>"
    bare = _without_suffixes(word)
    return _SAME.get(bare, bare)


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


FUNCTION_WORDS = stems("a an and are as at be by for from has have he in is it of on or out s she than the to was with")
CONJUNCTIONS = stems("and but yet though although while whereas with that which")
NEGATIONS = stems("no not non never neither nor without cannot t")  # The t of "isn't".
OPPOSITES = {stem("adult"): stem("child")}
ALIASES = {"united states": ("USA", "America", "American"), "united kingdom": ("Britain", "British")}
BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}

GRADES = {
    word: grade
    for grade, words in (
        (LOW, "low lower lowest poor bad cheap cheaper inexpensive"),
        (MIDDLE, "average moderate medium mid middle"),
        (HIGH, "high higher highest excellent expensive pricey"),
    )
    for word in stems(words)
}
# Grades that say by themselves what they grade.
GRADED = dict.fromkeys(stems("cheap cheaper inexpensive expensive pricey"), stem("price"))
# As in "above average" and "lower than average".
SHIFTS = dict.fromkeys(stems("less lower"), LOW) | dict.fromkeys(stems("more higher"), HIGH)

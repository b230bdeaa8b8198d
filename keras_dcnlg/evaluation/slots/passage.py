"""A text as stems, with a record of which words are accounted for, and all that the matcher knows of English."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from keras_dcnlg.analysis.alignment.words import find_words, text_key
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
# Tokenised outputs write 1,533.5 as "1 , 533 . 5".
_SPLIT_NUMBER = re.compile(r"(?<=\d) (\.) (?=\d)|(?<=\d) (,) (?=\d{3}(?!\d))")
_SENTENCE_END = re.compile(r"[.!?;]\s")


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


def stems_of(text: str) -> tuple[str, ...]:
    return tuple(stem(word.key) for word in find_words(text))


def keys_of(text: str) -> set[str]:
    """Return what `Passage.find` takes to look for `text`; nothing if it has no words."""
    return {"".join(stems_of(text)), text_key(text)} - {""}


def content(text: str) -> tuple[str, ...]:
    """Return the stems that carry the meaning."""
    words = stems_of(text)
    return tuple(word for word in words if word not in FUNCTION_WORDS) or words


def relation_words(relation: str) -> tuple[str, ...]:
    return content(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", relation))


def is_number(word: str) -> bool:
    return word.startswith("<")


class Passage:
    """Word by word: `written`, its stem in `words`, and the number of its sentence and of its clause."""

    def __init__(self, text: str) -> None:
        self.text = text = _SPLIT_NUMBER.sub(r"\1\2", text)
        found = find_words(text)
        self.written = [text[word.start : word.end] for word in found]
        self.words = [stem(word.key) for word in found]
        self.taken: set[int] = set()

        gaps = [text[found[index - 1].end : word.start] if index else "" for index, word in enumerate(found)]
        stops = [bool(_SENTENCE_END.search(gap)) for gap in gaps]
        self.sentences = list(accumulate(map(int, stops)))
        breaks = zip(stops, gaps, self.words, strict=True)
        self.clauses = list(accumulate(int(stop or "," in gap or word in CONJUNCTIONS) for stop, gap, word in breaks))

        self._joined = [
            ("".join(words), {offset: index for index, offset in enumerate(accumulate(map(len, words), initial=0))})
            for words in (self.words, [word.key for word in found])
        ]

    def find(self, key: str) -> Iterator[range]:
        """Yield each run of whole words that joins to `key`, stemmed or not, so that "lakeside" finds "lake side"."""
        for joined, boundaries in self._joined:
            start = joined.find(key)
            while start >= 0:
                first, stop = boundaries.get(start), boundaries.get(start + len(key))
                if first is not None and stop is not None and (stop == first + 1 or not self.is_denominator(first)):
                    yield range(first, stop)
                start = joined.find(key, start + 1)

    def is_denominator(self, index: int) -> bool:
        """Return whether the word is like the 5 of "1 out of 5 stars", which starts no mention of "5 stars"."""
        before = self.words[max(0, index - 3) : index]
        return is_number(self.words[index]) and before[1:] == ["out", "of"] and is_number(before[0])

    def free(self) -> list[int]:
        return [index for index in range(len(self.words)) if index not in self.taken]

    def around(self, index: int, reach: int) -> list[int]:
        """Return the other words of the same sentence that are within `reach`."""
        near = range(max(0, index - reach), min(len(self.words), index + reach + 1))
        return [other for other in near if other != index and self.sentences[other] == self.sentences[index]]

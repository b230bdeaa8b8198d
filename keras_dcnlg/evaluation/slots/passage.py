"""A text as English stems, with a record of which words have been matched to a value."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from keras_dcnlg.analysis.alignment.words import find_words, text_key
from keras_dcnlg.language.en import NUMBER_WORDS, English

ENGLISH = English("en")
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


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Return the stem of a key from `find_words`. It is equal for "rated" and "ratings", and for "five" and "5"."""
    if word in NUMBER_WORDS:
        return f"<{NUMBER_WORDS[word]}>"
    for pattern, ending in _SUFFIXES:
        word = pattern.sub(ending, word)
    return word


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


FUNCTION_WORDS = stems("a an and are as at be by for from has have he in is it of on or out s she than the to was with")
CONJUNCTIONS = stems("and but yet though although while whereas with that which")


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
    """Return the stems of a relation's name: "guest" and "rat" for `guestRating`."""
    return content(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", relation))


def is_number(word: str) -> bool:
    return word.startswith("<")


class Passage:
    """A text, word by word.

    Attributes:
        written: Each word as the text has it.
        words: Its stem.
        sentences: The number of its sentence.
        clauses: The number of its clause.
        taken: The indices of the words that have been matched to a value. The others are free.
    """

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

        # The stems, and then the words, joined without spaces. Each has the index of the word at each offset.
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
        """Return whether the word is a scale's top: the 5 of "1 out of 5 points" starts no mention of "5 points"."""
        before = self.words[max(0, index - 3) : index]
        return is_number(self.words[index]) and before[1:] == ["out", "of"] and is_number(before[0])

    def free(self) -> list[int]:
        return [index for index in range(len(self.words)) if index not in self.taken]

    def around(self, index: int, reach: int) -> list[int]:
        """Return the other words of the same sentence that are within `reach`."""
        near = range(max(0, index - reach), min(len(self.words), index + reach + 1))
        return [other for other in near if other != index and self.sentences[other] == self.sentences[index]]

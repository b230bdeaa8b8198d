"""A text as stems, with a record of which words are accounted for."""

import re
from collections.abc import Iterator
from itertools import accumulate

from keras_dcnlg.alignment.words import find_words
from keras_dcnlg.evaluation.slots.english import CONJUNCTIONS, FUNCTION_WORDS, stem

# Tokenised outputs write 1,533.5 as "1 , 533 . 5".
_SPLIT_NUMBER = re.compile(r"(?<=\d) (\.) (?=\d)|(?<=\d) (,) (?=\d{3}(?!\d))")
_SENTENCE_END = re.compile(r"[.!?;]\s")


def stems_of(text: str) -> tuple[str, ...]:
    return tuple(stem(word.key) for word in find_words(text))


def content(text: str) -> tuple[str, ...]:
    """The stems that carry the meaning."""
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

        self._joined = "".join(self.words)
        self._boundaries = {offset: index for index, offset in enumerate(accumulate(map(len, self.words), initial=0))}

    def find(self, key: str) -> Iterator[range]:
        """Each run of whole words whose stems join to `key`, so that "riverside" finds "river side"."""
        start = self._joined.find(key)
        while start >= 0:
            if start in self._boundaries and start + len(key) in self._boundaries:
                yield range(self._boundaries[start], self._boundaries[start + len(key)])
            start = self._joined.find(key, start + 1)

    def free(self) -> list[int]:
        return [index for index in range(len(self.words)) if index not in self.taken]

    def around(self, index: int, reach: int) -> list[int]:
        """The other words of the same sentence that are within `reach`."""
        near = range(max(0, index - reach), min(len(self.words), index + reach + 1))
        return [other for other in near if other != index and self.sentences[other] == self.sentences[index]]

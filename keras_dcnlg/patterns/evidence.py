"""Which references have each run of words, and which rows have each fact, as sets of bits."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from keras_dcnlg.lexicon.significance import significance
from keras_dcnlg.patterns.pattern import EMPTY, Fact, Part, Parts, relations_of

ORDER, SEAM = 3, 5  # The longest runs that give a pattern merit, and that must bear a cut out.
LEAST_SUPPORT = 2  # In rows.
EDGE = "\n"  # Stands before and after a sentence.
PURE, LIKELY = 0.95, 8.0  # A likely condition is kept until there is evidence against it: too narrow is safe.
NEEDED = 0.9  # The share of a word's sentences that must have a slot, for the word to belong to it.
COMMON_PLACE, OUTVOTED = 0.1, 0.4  # Of two synonyms, one has at least half the uses.
SHORTEST_CONTENT = 4  # In letters. Shorter words are grammar.
Gram = tuple[str, ...]


def keys_of(parts: Sequence[Part]) -> Gram:
    return (EDGE, *(part.key for part in parts), EDGE)


def grams_of(keys: Gram, sizes: Iterable[int] = range(1, ORDER + 1)) -> list[Gram]:
    return [gram for size in sizes for at in range(len(keys) - size + 1) if (gram := keys[at : at + size]) != (EDGE,)]


def is_content(key: str) -> bool:
    return key.isalpha() and len(key) >= SHORTEST_CONTENT


class Evidence:
    """References, numbered from 0. Each set of them is an int with a bit for each.

    Args:
        texts: Each one's sentences.
        facts: Each one's row.
        firsts: The first reference of each row. Several for one row count as one where chance is judged.
        tests: The facts that can be conditions.
    """

    def __init__(
        self, texts: Sequence[Sequence[Parts]], facts: Sequence[Sequence[Fact]], firsts: Sequence[int], tests: set[Fact]
    ) -> None:
        self.everything = (1 << len(texts)) - 1
        self.texts_with, self.rows_with = defaultdict[Gram, int](int), defaultdict[Gram, int](int)
        self._filled, self._holds = defaultdict[str, int](int), defaultdict[Fact, int](int)
        self._rows = sum(1 << first for first in set(firsts))
        beside = defaultdict[str, Counter[str]](Counter)

        def runs(sentences: Sequence[Parts]) -> set[Gram]:
            return {gram for parts in sentences for gram in grams_of(keys_of(parts), range(1, SEAM + 1))}

        # Most runs stand in one text only. They bear nothing out, and would take most of the memory.
        counts = Counter(hash(gram) for sentences in texts for gram in runs(sentences))
        for number, (sentences, own, first) in enumerate(zip(texts, facts, firsts, strict=True)):
            for gram in (gram for gram in runs(sentences) if counts[hash(gram)] > 1):
                self.texts_with[gram] |= 1 << number
                self.rows_with[gram] |= 1 << first
            for parts in sentences:
                for word in {part.key for part in parts if not part.relation}:
                    beside[word].update(["", *relations_of(parts)])
            for fact in own:
                self._filled[fact[0]] |= 1 << number
                self._holds[fact] |= 1 << number
        self._needs = {
            word: {name for name, count in own.items() if name and count >= NEEDED * own[""]}
            for word, own in beside.items()
        }
        self._between = defaultdict[Gram, int](int)
        for gram, rows in self.rows_with.items():
            if len(gram) == 3 and is_content(gram[1]):
                self._between[gram[::2]] |= rows
        self._tests = sorted(tests)
        self._tests_of = cache(self._find_tests)

    def support(self, gram: Gram) -> int:
        """Return how many rows have a text with these words."""
        return self.rows_with.get(gram, 0).bit_count()

    def is_outvoted(self, gram: Gram) -> bool:
        """Return whether the middle one of three words has a common place, at which most rows have other words."""
        others = self._between.get(gram[::2], 0).bit_count() * is_content(gram[1])
        return others >= COMMON_PLACE * self._rows.bit_count() and self.support(gram) < OUTVOTED * others

    def stand_without(self, parts: Parts, name: str) -> bool:
        """Return whether the words that need a relation have been seen in rows that lack it."""
        words = (part.key for part in parts if name in self._needs.get(part.key, ()))
        return all((self.rows_with[(word,)] & ~self._filled[name]).bit_count() >= LEAST_SUPPORT for word in words)

    def needs(self, parts: Parts) -> set[str]:
        """Return the relations that these words hardly ever stand in a sentence without."""
        return set().union(*(self._needs.get(part.key, ()) for part in parts))

    def fitting(self, relations: Iterable[str], when: Iterable[Fact] = ()) -> int:
        """Return the references whose rows have these relations and facts."""
        found = self.everything
        for name in relations:
            found &= self._filled[name]
        for name, value in when:
            found &= ~self._filled[name] if value == EMPTY else self._holds[name, value]
        return found

    def conditions(self, parts: Parts, grams: Iterable[Gram]) -> set[Fact]:
        """Return the facts that these words go with, among the rows that the parts' slots fit."""
        rows, found = self.fitting(relations_of(parts)) & self._rows, set()
        for gram in grams:
            if tests := self._tests_of(gram):
                used, total = self.rows_with[gram] & rows, rows.bit_count()
                score, best = max(
                    (significance((used & holds).bit_count(), used.bit_count(), holds.bit_count(), total), test)
                    for test in tests
                    for holds in [self._holds[test] & rows]
                )
                found |= {best} if score >= LIKELY else set()
        return found

    def _find_tests(self, gram: Gram) -> list[Fact]:
        used = self.rows_with.get(gram, 0)
        least = max(PURE * used.bit_count(), 2)
        return [test for test in self._tests if (used & self._holds[test]).bit_count() >= least]

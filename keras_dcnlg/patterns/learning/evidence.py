"""Which references have each run of words, and which rows have each fact, as sets of bits."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache

import regex

from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.patterns.pattern import EMPTY, NOT, STARTS, Fact, Part, Parts, relations_of
from keras_dcnlg.values.tokens import UNSPACED

ORDER, SEAM = 3, 5  # The longest runs that give a pattern merit, and that must bear a cut out.
LEAST_SUPPORT = 2  # In rows.
EDGE = "\n"  # Stands before and after a sentence.
PURE, LIKELY = 0.95, 8.0  # A likely condition is kept until there is evidence against it: too narrow is safe.
NEEDED = 0.9  # The share of a word's sentences that must have a slot, for the word to belong to it.
NEAR, TIED = 5, 0.7  # A word helps to say a slot if it stands within so many tokens of it, so often.
NEARLY_ALL = 0.7  # Of the rows that have a word; and of those that make an exception, which lack it.
USUAL = 0.5  # A word that this share of the rows has needs no slot.
ABOUT_THE_CELLS = 0.3  # With fewer of their words tied or usual, texts say so much else that a tie is mere chance.
COMMON_PLACE, OUTVOTED = 0.1, 0.4  # Of two synonyms, one has at least half the uses.
TURNS = 0.2  # A word takes turns if other words have so large a share of its place.
JOINING = tuple("-–:/×")
SHORTEST_CONTENT = 4  # In letters. Shorter words are grammar.
Gram = tuple[str, ...]
_UNSPACED = regex.compile(f"[{UNSPACED}]")


def keys_of(parts: Sequence[Part]) -> Gram:
    return (EDGE, *(part.key for part in parts), EDGE)


def grams_of(keys: Gram, sizes: Iterable[int] = range(1, ORDER + 1)) -> list[Gram]:
    return [gram for size in sizes for at in range(len(keys) - size + 1) if (gram := keys[at : at + size]) != (EDGE,)]


def is_content(key: str) -> bool:
    return key.isalpha() and (len(key) >= SHORTEST_CONTENT or bool(_UNSPACED.match(key)))


class Evidence:
    """References, numbered from 0. Each set of them is an int with a bit for each.

    Args:
        texts: Each one's sentences.
        facts: Each one's row.
        firsts: The first reference of each row. Several for one row count as one where chance is judged.
        tests: The facts that can be conditions.
        categories: The relations whose values' wordings can take each other's places.
    """

    def __init__(
        self,
        texts: Sequence[Sequence[Parts]],
        facts: Sequence[Sequence[Fact]],
        firsts: Sequence[int],
        tests: set[Fact],
        categories: Container[str],
    ) -> None:
        self.everything, self._categories = (1 << len(texts)) - 1, categories
        self.texts_with, self.rows_with = defaultdict[Gram, int](int), defaultdict[Gram, int](int)
        self.sentences = Counter(keys_of(parts) for sentences in texts for parts in sentences)
        self._filled, self._holds = defaultdict[str, int](int), defaultdict[Fact, int](int)
        self._rows = sum(1 << first for first in set(firsts))

        def runs(sentences: Sequence[Parts]) -> set[Gram]:
            spellings = {keys for parts in sentences for keys in (keys_of(parts), self.frame_of(parts))}
            return {gram for keys in spellings for gram in grams_of(keys, range(1, SEAM + 1))}

        # Most runs stand in one text only. They bear nothing out, and would take most of the memory.
        counts = Counter(hash(gram) for sentences in texts for gram in runs(sentences))
        for number, (sentences, own, first) in enumerate(zip(texts, facts, firsts, strict=True)):
            for gram in (gram for gram in runs(sentences) if counts[hash(gram)] > 1):
                self.texts_with[gram] |= 1 << number
                self.rows_with[gram] |= 1 << first
            for fact in own:
                self._filled[fact[0]] |= 1 << number
                self._holds[fact] |= 1 << number
        self._needs, self._neighbours = _needed_relations(texts, facts), _neighbours(texts)
        self._between, self._followers = defaultdict[Gram, int](int), dict[str, tuple[int, str]]()
        for gram, rows in self.rows_with.items():
            if len(gram) == 3 and is_content(gram[1]):
                self._between[gram[::2]] |= rows
            elif len(gram) == 2 and is_content(gram[1]):
                self._followers[gram[0]] = max(self._followers.get(gram[0], (0, "")), (rows.bit_count(), gram[1]))
        joined = [
            gram
            for gram in self.rows_with
            if len(gram) == 3 and gram[1] in JOINING and gram[0][:1] == gram[2][:1] == "{"
        ]
        self._halves = {
            half: other
            for gram in joined
            for half, other in (gram[::2], gram[::-2])
            if self.support(gram) >= NEEDED * self.support((half,))
        }
        self._at_place = defaultdict[Gram, Counter[str]](Counter)
        for keys, count in self.sentences.items():
            for at in (at for at, key in enumerate(keys) if is_content(key)):
                for place in _places(keys, at):
                    self._at_place[place][keys[at]] += count
        self._tests = sorted(tests)
        self._tests_of, self._is_tied = cache(self._find_tests), cache(self._find_tie)
        self._exceptions_of = cache(self._find_exceptions)
        uses = {word: near.total() for word, near in self._neighbours.items()}
        explained = (
            count
            for word, count in uses.items()
            if self._is_usual(word, self.everything)
            or (count > LEAST_SUPPORT and any(self._is_tied(word, frozenset([name])) for name in self._filled))
        )
        self.explained = sum(explained) / max(sum(uses.values()), 1)

    def frame_of(self, parts: Sequence[Part]) -> Gram:
        """Return the keys of a sentence, with each wording of a category as a slot."""
        return keys_of(
            [Part(relation=one.relation) if one.value and one.relation in self._categories else one for one in parts]
        )

    def support(self, gram: Gram) -> int:
        """Return how many rows have a text with these words."""
        return self.rows_with.get(gram, 0).bit_count()

    def usual_word_after(self, slot: str) -> tuple[str, float]:
        """Return the word with content that most often follows a slot, and the share of its rows in which it does."""
        count, word = self._followers.get(slot, (0, ""))
        return word, count / max(self.support((slot,)), 1)

    def lacks_a_half(self, keys: Gram) -> bool:
        """Return whether a slot stands without one that a sign nearly always joins it to, as in a score."""
        return any(key in keys and other not in keys for key, other in self._halves.items())

    def is_outvoted(self, gram: Gram) -> bool:
        """Return whether the middle one of three words has a common place, at which most rows have other words."""
        others = self._between.get(gram[::2], 0).bit_count() * is_content(gram[1])
        return others >= COMMON_PLACE * self._rows.bit_count() and self.support(gram) < OUTVOTED * others

    def claims(self, parts: Parts, fitting: int) -> list[str]:
        """Return the words that are neither usual in the `fitting` rows, nor a way to say one of the slots."""
        slots = frozenset(part.relation for part in parts)
        words = (part.key for part in parts if not part.relation and is_content(part.key))
        ties_count = self.explained >= ABOUT_THE_CELLS
        return [
            one for one in words if not (self._is_usual(one, fitting) or (ties_count and self._is_tied(one, slots)))
        ]

    def share(self, key: str, fitting: int) -> float:
        """Return the share of the `fitting` rows whose texts have this part, had there been one more without it."""
        rows = fitting & self._rows
        return (self.rows_with.get((key,), 0) & rows).bit_count() / (rows.bit_count() + 1)

    def turns(self, keys: Gram) -> dict[str, str]:
        """Return the words of a sentence that take turns with others at their place, each with its commonest rival."""
        found = {}
        for at in (at for at, key in enumerate(keys) if is_content(key)):
            for place in _places(keys, at):
                words = self._at_place.get(place, Counter())
                rivals = Counter({word: count for word, count in words.items() if word != keys[at]})
                if rivals.total() >= max(LEAST_SUPPORT, TURNS * words.total()):
                    found[keys[at]] = rivals.most_common(1)[0][0]
        return found

    def _is_usual(self, word: str, fitting: int) -> bool:
        return self.share(word, fitting) >= USUAL

    def _find_tie(self, word: str, slots: frozenset[str]) -> bool:
        near = self._neighbours.get(word, Counter())
        return sum(count for names, count in near.items() if names & slots) >= TIED * near.total() > 0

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
            if value.startswith(NOT + STARTS):
                for word in value.removeprefix(NOT + STARTS).split("|"):
                    found &= ~self._holds[name, STARTS + word]
            elif value.startswith(NOT):
                found &= ~self._holds[name, value.removeprefix(NOT)]
            else:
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

    def exceptions(self, parts: Parts, fitting: int) -> set[Fact]:
        """Return conditions that rule out the rows whose texts never have a word which nearly all the others have."""
        words = {part.key for part in parts if not part.relation and is_content(part.key)}
        return {
            (name, NOT + value) for word in words for name, value in self._exceptions_of(word, fitting & self._rows)
        }

    def _find_exceptions(self, word: str, rows: int) -> list[Fact]:
        lacking, total, found = rows & ~self.rows_with.get((word,), 0), rows.bit_count(), list[Fact]()
        for test in self._tests if LEAST_SUPPORT < lacking.bit_count() <= (1 - NEARLY_ALL) * total else ():
            count, both = (self._holds[test] & rows).bit_count(), (self._holds[test] & lacking).bit_count()
            if both >= NEARLY_ALL * count and significance(both, count, lacking.bit_count(), total) >= SIGNIFICANT:
                found.append(test)
        return found

    def _find_tests(self, gram: Gram) -> list[Fact]:
        used = self.rows_with.get(gram, 0)
        least = max(PURE * used.bit_count(), 2)
        tests = (test for test in self._tests if (used & self._holds[test]).bit_count() >= least)
        # How a cell starts bears only on the word before it.
        return [test for test in tests if not test[1].startswith(STARTS) or gram[1:] == (Part(relation=test[0]).key,)]


def _places(keys: Gram, at: int) -> Iterator[Gram]:
    """Yield what marks a word's place: the three parts after it, and the three before."""
    for place in (("", *keys[at + 1 : at + 1 + ORDER]), (*keys[max(at - ORDER, 0) : at], "")):
        if len(place) > ORDER:
            yield place


def _needed_relations(texts: Sequence[Sequence[Parts]], facts: Sequence[Sequence[Fact]]) -> dict[str, set[str]]:
    """Return, for each word, the relations that nearly all its sentences have.

    Where a column is mostly empty, a row whose cell was not found in its text is no evidence against that.
    """
    uses, beside, unfound = (
        Counter[str](),
        defaultdict[str, Counter[str]](Counter),
        defaultdict[str, Counter[str]](Counter),
    )
    for sentences, own in zip(texts, facts, strict=True):
        lacking = {name for name, _ in own}.difference(*map(relations_of, sentences))
        for parts in sentences:
            for word in {part.key for part in parts if not part.relation}:
                uses[word] += 1
                beside[word].update(relations_of(parts))
                unfound[word].update(lacking)
    filled = Counter(name for own in facts for name in {name for name, _ in own})
    return {
        word: {
            name
            for name, count in own.items()
            if count >= NEEDED * (uses[word] - unfound[word][name] * (2 * filled[name] < len(facts)))
        }
        for word, own in beside.items()
    }


def _neighbours(texts: Sequence[Sequence[Parts]]) -> dict[str, Counter[frozenset[str]]]:
    """Return, for each word with content, how often each set of relations stands near it."""
    found = defaultdict[str, Counter[frozenset[str]]](Counter)
    for parts in (parts for sentences in texts for parts in sentences):
        for at, part in enumerate(parts):
            if not part.relation and is_content(part.key):
                near = parts[max(at - NEAR, 0) : at + NEAR + 1]
                found[part.key][frozenset(one.relation for one in near if one.relation)] += 1
    return found

"""What the references show about words: which texts have each n-gram, and which facts and slots it goes with.

A set of references is an int with a bit for each, so that intersecting and counting are quick.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import or_

import regex

from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.patterns.pattern import EMPTY, NOT, STARTS, SUBJECT, Fact, Part, Parts, relations_of
from keras_dcnlg.values.tokens import UNSPACED

ORDER = 3  # The longest n-grams that give a pattern support and merit.
SEAM = 5  # The longest n-grams that are kept. References must have those that span a cut.
LEAST_SUPPORT = 2  # Words that fewer rows have make no pattern.
SOUND = 3  # A pattern with an n-gram that fewer rows have is thin.
STOCK = 0.9  # Words that this share of the rows has are no claim about one row.
USUAL = 0.5  # A word that this share of the rows has needs no slot to explain it.
PURE = 0.95  # A fact may be an n-gram's condition if this share of the rows with the n-gram have it.
LIKELY = 8.0  # The significance that a condition needs. It is low, as a needless condition makes no text false.
NEEDED = 0.9  # A word or a slot needs a slot if this share of its uses have that.
NEAR, TIED = 5, 0.7  # A word helps to say a slot if it stands within so many tokens of it, in this share of its uses.
NEARLY_ALL = 0.7  # An exception needs this share of all rows to have a word, and of its own rows to lack it.
EXPLAINED = 0.3  # If a smaller share of all words are tied or usual, texts say so much else that a tie is mere chance.
COMMON_PLACE = 0.1  # A place between two words is common if this share of the rows has it.
OUTVOTED = 0.4  # A word is outvoted below this share of its place. Of two synonyms, one has at least half.
RIVALLED = 0.2  # A word has rivals if other words have this share of its place.
SHORTEST_CONTENT = 4  # In letters. Shorter words are taken for function words.
EDGE = "\n"  # Stands before and after a sentence.
JOINING = tuple("-–:/×")
Gram = tuple[str, ...]
Texts = Sequence[Sequence[Parts]]  # The sentences of each reference.
_UNSPACED = regex.compile(f"[{UNSPACED}]")


def keys_of(parts: Sequence[Part]) -> Gram:
    return (EDGE, *(part.key for part in parts), EDGE)


def grams_of(keys: Gram, sizes: Iterable[int] = range(1, ORDER + 1)) -> list[Gram]:
    return [gram for size in sizes for at in range(len(keys) - size + 1) if (gram := keys[at : at + size]) != (EDGE,)]


def is_content(key: str) -> bool:
    """Return whether a key is that of a content word. That of a slot never is."""
    return key.isalpha() and (len(key) >= SHORTEST_CONTENT or bool(_UNSPACED.match(key)))


class Evidence:
    """An index of the references, which are numbered from 0.

    Args:
        texts: Each reference's sentences.
        facts: The facts of each one's row.
        firsts: For each, the number of its row's first reference, which stands for the row wherever rows are counted.
        tests: The facts that can be conditions.
        categories: The relations whose values' wordings can take each other's places.
        grammar: Words such as "is", which need no slot even if nearly all their sentences have one.

    Attributes:
        everything: The set of all references.
        texts_with: The references that have each n-gram.
        sentences: How often each whole sentence occurs.
        opens_with_subject: Whether most references name the subject in their first sentence.
    """

    def __init__(
        self,
        texts: Texts,
        facts: Sequence[Sequence[Fact]],
        firsts: Sequence[int],
        tests: set[Fact],
        categories: Container[str],
        grammar: Container[str],
    ) -> None:
        self.everything, self._rows = (1 << len(texts)) - 1, sum(1 << first for first in set(firsts))
        self._tests, self._categories = sorted(tests), categories
        self.sentences = Counter(keys_of(parts) for sentences in texts for parts in sentences)
        named = sum(part.relation == SUBJECT for sentences in texts for parts in sentences[:1] for part in {*parts})
        self.opens_with_subject = named >= USUAL * len(texts)
        self.texts_with, self._rows_with = defaultdict[Gram, int](int), defaultdict[Gram, int](int)
        self._filled, self._holds = defaultdict[str, int](int), defaultdict[Fact, int](int)

        def grams(sentences: Sequence[Parts]) -> set[Gram]:
            spellings = {keys for parts in sentences for keys in (keys_of(parts), self.frame_of(parts))}
            return {gram for keys in spellings for gram in grams_of(keys, range(1, SEAM + 1))}

        # Most n-grams stand in one text only. They support nothing, and would take most of the memory.
        counts = Counter(hash(gram) for sentences in texts for gram in grams(sentences))
        for number, (sentences, row, first) in enumerate(zip(texts, facts, firsts, strict=True)):
            for gram in (gram for gram in grams(sentences) if counts[hash(gram)] > 1):
                self.texts_with[gram] |= 1 << number
                self._rows_with[gram] |= 1 << first
            for fact in row:
                self._filled[fact[0]] |= 1 << number
                self._holds[fact] |= 1 << number
        self._needs, self._near = _needed_relations(texts, facts, grammar), _relations_near(texts)
        self._index_places()
        self._tests_of, self._is_tied = cache(self._find_tests), cache(self._find_tie)
        self._exceptions_of = cache(self._find_exceptions)
        uses = Counter({word: near.total() for word, near in self._near.items()})
        explained = sum(count for word, count in uses.items() if self._is_explained(word, count))
        self._trusts_ties = explained / max(uses.total(), 1) >= EXPLAINED

    def frame_of(self, parts: Sequence[Part]) -> Gram:
        """Return the keys of a sentence, with each wording of a category as a slot."""
        return keys_of([Part(relation=p.relation) if p.value and p.relation in self._categories else p for p in parts])

    def fitting(self, relations: Iterable[str], when: Iterable[Fact] = ()) -> int:
        """Return the references whose rows have these relations and fulfil these conditions."""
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

    def support(self, gram: Gram) -> int:
        """Return how many rows have a text with this n-gram."""
        return self._rows_with.get(gram, 0).bit_count()

    def share(self, key: str, fitting: int) -> float:
        """Return the share of the `fitting` rows whose texts have this part, had there been one more without it."""
        rows = fitting & self._rows
        return (self._rows_with.get((key,), 0) & rows).bit_count() / (rows.bit_count() + 1)

    def conditions(self, parts: Parts, grams: Iterable[Gram]) -> set[Fact]:
        """Return the fact that each n-gram most goes with, if any, among the rows that fill the parts' slots."""
        rows, found = self.fitting(relations_of(parts)) & self._rows, set()
        for gram in filter(self._tests_of, grams):
            having = self._rows_with[gram] & rows
            score, best = max(
                (_association(having, self._holds[test] & rows, rows), test) for test in self._tests_of(gram)
            )
            if score >= LIKELY:
                found.add(best)
        return found

    def exceptions(self, parts: Parts, fitting: int) -> set[Fact]:
        """Return conditions that rule out the rows whose texts lack a word which nearly all the others have."""
        words, rows = {part.key for part in parts if is_content(part.key)}, fitting & self._rows
        return {(name, NOT + value) for word in words for name, value in self._exceptions_of(word, rows)}

    def has_claim(self, parts: Parts, fitting: int) -> bool:
        """Return whether a content word is neither usual in the `fitting` rows, nor a way to say one of the slots."""
        slots = frozenset(part.relation for part in parts)
        unusual = (part.key for part in parts if is_content(part.key) and self.share(part.key, fitting) < USUAL)
        return not all(self._trusts_ties and self._is_tied(word, slots) for word in unusual)

    def needs(self, parts: Parts) -> set[str]:
        """Return the relations that these words hardly ever stand in a sentence without."""
        return set().union(*(self._needs.get(part.key, ()) for part in parts))

    def stand_without(self, parts: Parts, name: str) -> bool:
        """Return whether the words that need a relation have been seen in rows that lack it."""
        words = (part.key for part in parts if name in self._needs.get(part.key, ()))
        return all((self._rows_with[(word,)] & ~self._filled[name]).bit_count() >= LEAST_SUPPORT for word in words)

    def lacks_a_half(self, keys: Gram) -> bool:
        """Return whether a slot stands without one that a sign nearly always joins it to, as in the score "3-1"."""
        return any(key in keys and other not in keys for key, other in self._halves.items())

    def usual_word_after(self, slot: str) -> str | None:
        """Return the content word that usually follows a slot, if one does."""
        count, word = self._followers.get(slot, (0, None))
        return word if count >= USUAL * self.support((slot,)) else None

    def is_outvoted(self, gram: Gram) -> bool:
        """Return whether the middle one of three words has a common place, at which most rows have other words."""
        between = self._between.get(gram[::2], {}) if is_content(gram[1]) else {}
        others = reduce(
            or_, (rows for word, rows in between.items() if self._may_replace(word, gram[1])), 0
        ).bit_count()
        return others >= COMMON_PLACE * self._rows.bit_count() and self.support(gram) < OUTVOTED * others

    def rivals(self, keys: Gram) -> dict[str, str]:
        """Return the words of a sentence that references often replace, each with its commonest replacement."""
        found = {}
        for word, place in _places(keys):
            at_place = self._at_place.get(place, Counter())
            words = Counter({other: count for other, count in at_place.items() if self._may_replace(other, word)})
            others = Counter({other: count for other, count in words.items() if other != word})
            if others.total() >= max(LEAST_SUPPORT, RIVALLED * words.total()):
                found[word] = others.most_common(1)[0][0]
        return found

    def _may_replace(self, word: str, other: str) -> bool:
        """Return whether two words could say the same thing. "Wide" and "tall" cannot, as each needs another slot."""
        needs, other_needs = self._needs.get(word), self._needs.get(other)
        return not (needs and other_needs and needs.isdisjoint(other_needs))

    def _index_places(self) -> None:
        """Note which words stand between, after and beside which others."""
        self._between, self._followers = defaultdict[Gram, dict[str, int]](dict), dict[str, tuple[int, str]]()
        self._halves, self._at_place = dict[str, str](), defaultdict[Gram, Counter[str]](Counter)
        for gram, rows in self._rows_with.items():
            if len(gram) == 2 and is_content(gram[1]):
                self._followers[gram[0]] = max(self._followers.get(gram[0], (0, "")), (rows.bit_count(), gram[1]))
            elif len(gram) == 3 and is_content(gram[1]):
                self._between[gram[::2]][gram[1]] = rows
            elif len(gram) == 3 and gram[1] in JOINING and gram[0][:1] == gram[2][:1] == "{":
                for half, other in (gram[::2], gram[::-2]):
                    if rows.bit_count() >= NEEDED * self.support((half,)):
                        self._halves[half] = other
        for keys, count in self.sentences.items():
            for word, place in _places(keys):
                self._at_place[place][word] += count

    def _is_explained(self, word: str, uses: int) -> bool:
        ties = (self._is_tied(word, frozenset([name])) for name in self._filled)
        return self.share(word, self.everything) >= USUAL or (uses > LEAST_SUPPORT and any(ties))

    def _find_tie(self, word: str, slots: frozenset[str]) -> bool:
        near = self._near.get(word, Counter())
        return sum(count for names, count in near.items() if names & slots) >= TIED * near.total() > 0

    def _find_tests(self, gram: Gram) -> list[Fact]:
        """Return the facts that nearly all the rows with an n-gram have."""
        having = self._rows_with.get(gram, 0)
        least = max(PURE * having.bit_count(), LEAST_SUPPORT)
        tests = (test for test in self._tests if (having & self._holds[test]).bit_count() >= least)
        # How a cell starts bears only on the word before it.
        return [test for test in tests if not test[1].startswith(STARTS) or gram[1:] == (Part(relation=test[0]).key,)]

    def _find_exceptions(self, word: str, rows: int) -> list[Fact]:
        lacking = rows & ~self._rows_with.get((word,), 0)
        if not LEAST_SUPPORT < lacking.bit_count() <= (1 - NEARLY_ALL) * rows.bit_count():
            return []
        return [
            test
            for test in self._tests
            if (self._holds[test] & lacking).bit_count() >= NEARLY_ALL * (self._holds[test] & rows).bit_count()
            and _association(self._holds[test] & rows, lacking, rows) >= SIGNIFICANT
        ]


def _association(first: int, second: int, rows: int) -> float:
    """Return the significance with which two subsets of the rows overlap."""
    return significance((first & second).bit_count(), first.bit_count(), second.bit_count(), rows.bit_count())


def _places(keys: Gram) -> Iterator[tuple[str, Gram]]:
    """Yield each content word with what marks its place: the three parts after it, and then the three before."""
    for at, key in enumerate(keys):
        if is_content(key):
            places = (("", *keys[at + 1 : at + 1 + ORDER]), (*keys[max(at - ORDER, 0) : at], ""))
            yield from ((key, place) for place in places if len(place) > ORDER)


def _needed_relations(texts: Texts, facts: Sequence[Sequence[Fact]], grammar: Container[str]) -> dict[str, set[str]]:
    """Return, for each word, the relations that nearly all its sentences have.

    For a column that is mostly empty, the texts in which its cell was not found are not counted.
    """
    filled = Counter(name for row in facts for name in dict(row))
    uses, beside, unfound = Counter[str](), defaultdict[str, Counter[str]](Counter), Counter[tuple[str, str]]()
    for sentences, row in zip(texts, facts, strict=True):
        lacking = {name for name, _ in row if 2 * filled[name] < len(facts)}.difference(*map(relations_of, sentences))
        for parts in sentences:
            for word in {part.key for part in parts if not part.relation and part.key not in grammar}:
                uses[word] += 1
                beside[word].update(relations_of(parts))
                unfound.update((word, name) for name in lacking)
    return {
        word: {name for name, count in counts.items() if count >= NEEDED * (uses[word] - unfound[word, name])}
        for word, counts in beside.items()
    }


def _relations_near(texts: Texts) -> dict[str, Counter[frozenset[str]]]:
    """Return, for each content word, how often each set of relations stands near it."""
    found = defaultdict[str, Counter[frozenset[str]]](Counter)
    for parts in (parts for sentences in texts for parts in sentences):
        for at, part in enumerate(parts):
            if is_content(part.key):
                near = parts[max(at - NEAR, 0) : at + NEAR + 1]
                found[part.key][frozenset(other.relation for other in near if other.relation)] += 1
    return found

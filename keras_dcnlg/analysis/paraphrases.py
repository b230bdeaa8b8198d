"""Learn the other ways in which texts say a value, such as "Norlandish" for Norland."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex
from rapidfuzz import fuzz, process

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import FUZZY_RATIO, Alignment
from keras_dcnlg.analysis.alignment.slots import MAX_WORDS, Phrase, facts_of, is_joined, short_runs, stretched
from keras_dcnlg.analysis.alignment.words import Word, find_words, text_key
from keras_dcnlg.analysis.wordings import closed_facts
from keras_dcnlg.values.cells import NO_SUBJECT
from keras_dcnlg.values.keys import FLAG, relation_of, value_of

MIN_COUNT = 3
MIN_SHARE = 0.01  # Of the texts whose input has the fact.
SYNONYM_SHARE = 0.05  # A phrase that is another value of the relation is a slip, unless it is this common.
EXPLAINED = 0.25  # Where phrases explain fewer of the texts that lack a value, those just leave it out.
LIFT = 5  # How much commoner a word must be where a value is not written than elsewhere, to help say it.
WORD_PRECISION = 0.35  # The share of such a word's uses that must fall there.
PRECISION = 0.6  # The share of a phrase's uses that the values it stands for must explain.
MIN_SUBJECTS = 3  # With fewer, a phrase may be about the subject and not about the value.
ENOUGH_OF_VALUE, ENOUGH_OF_LIST = 0.5, 0.9


@dataclass
class _Text:
    """A reference, with the facts whose values it does not write out."""

    words: list[Word]
    free: list[bool]  # Whether each word is still unexplained.
    alignment: Alignment
    facts: dict[str, str]  # By slot.
    unsaid: list[str]

    def subjects(self, fact: str) -> set[str]:
        pairs = zip(self.alignment.slots, self.alignment.triples, strict=True)
        return {triple.subject for slot, triple in pairs if self.facts[slot] == fact}

    def spelling(self, start: int, length: int) -> str:
        text = self.alignment.text
        return text[slice(*stretched(text, self.words[start].start, self.words[start + length - 1].end))]


def learn_paraphrases(alignments: Sequence[Alignment]) -> dict[str, list[str]]:
    """Return, for each fact, the phrases that stand in texts where its value does not, and seldom anywhere else."""
    texts = [_read(alignment) for alignment in alignments]
    unsaid = Counter(fact for text in texts for fact in text.unsaid)
    present = Counter(fact for text in texts for fact in set(text.facts.values()))
    needed = {fact: max(MIN_COUNT, MIN_SHARE * count) for fact, count in present.items()}
    tied, rivals = _tied_words(texts, unsaid), _rivals(texts)
    runs = Counter((run, fact) for text in texts for fact in text.unsaid for run in _runs(text, tied.get(fact, set())))
    claims: dict[Phrase, list[str]] = {}
    for (run, fact), count in runs.most_common():
        if count >= needed[fact] and _could_say(run, value_of(fact), alignments[0].language.number_words):
            is_common = count >= max(3 * MIN_COUNT, SYNONYM_SHARE * present[fact])
            if is_common or not _is_rival(run, value_of(fact), rivals.get(fact, [])):
                claims.setdefault(run, []).append(fact)
    places = _places(texts, claims)

    found: defaultdict[str, list[tuple[int, Phrase, str]]] = defaultdict(list)
    # The longest go first and take their words: "not for children" must not count as a use of "for children".
    for phrase in sorted(claims, key=lambda phrase: (-len(phrase), -len(places[phrase]))):
        uses = [(text, start) for text, start in places[phrase] if all(text.free[start : start + len(phrase)])]
        meanings = _meanings(phrase, [text for text, _ in uses], claims[phrase], present)
        explained = [(text, start) for text, start in uses if any(fact in meanings for fact in text.unsaid)]
        if not meanings or len(explained) < PRECISION * len(uses):
            continue
        spellings = Counter(text.spelling(start, len(phrase)) for text, start in explained if start)
        spelling = max(spellings, key=spellings.__getitem__, default=explained[0][0].spelling(0, len(phrase)))
        for text, start in explained:
            text.free[start : start + len(phrase)] = [False] * len(phrase)
        for fact, count in meanings.items():
            is_fragment = any(more > count and set(phrase) < set(longer) for more, longer, _ in found[fact])
            if count >= needed[fact] and not is_fragment:
                found[fact].append((count, phrase, spelling))
    return {
        fact: [spelling for _, _, spelling in sorted(entries, reverse=True)]
        for fact, entries in found.items()
        if sum(count for count, _, _ in entries) >= EXPLAINED * unsaid[fact]
    }


def _read(alignment: Alignment) -> _Text:
    words, facts = find_words(without_markup(alignment.text)), facts_of(alignment)
    taken = {place for mention in alignment.mentions for place in range(mention.start, mention.end)}
    free = [word.start not in taken and word.key not in alignment.language.gendered for word in words]
    # The values of closed columns have their wordings learnt in `wordings.py`.
    said = {facts[mention.slot] for mention in alignment.mentions} | {
        *closed_facts(alignment).values(),
        f"\n{NO_SUBJECT}",
    }
    unsaid = [fact for fact in dict.fromkeys(facts.values()) if fact not in said]
    return _Text(words, free, alignment, facts, unsaid)


def _tied_words(texts: Sequence[_Text], unsaid: Counter[str]) -> dict[str, set[str]]:
    """Return the words that turn up when a fact's value is not written out.

    They are compared with texts that leave no value of that relation unwritten, or else "yes" and "no" would each
    hide the words that they share.
    """
    everywhere: Counter[str] = Counter()
    by_fact: defaultdict[str, Counter[str]] = defaultdict(Counter)
    by_relation: defaultdict[str, Counter[str]] = defaultdict(Counter)
    sizes: Counter[str] = Counter()
    for text in texts:
        keys = {word.key for word, free in zip(text.words, text.free, strict=True) if free}
        everywhere.update(keys)
        common = [fact for fact in text.unsaid if unsaid[fact] >= MIN_COUNT]
        for fact in common:
            by_fact[fact].update(keys)
        for relation in {relation_of(fact) for fact in common}:
            by_relation[relation].update(keys)
            sizes[relation] += 1
    tied = {}
    for fact, counts in by_fact.items():
        group, size = by_relation[relation_of(fact)], sizes[relation_of(fact)]
        if 10 * size > 9 * len(texts):  # Too few other texts: only the relation's other values are left to compare.
            group, size = counts, unsaid[fact]
        tied[fact] = {
            key
            for key, count in counts.items()
            if count >= MIN_COUNT
            and (group[key] >= WORD_PRECISION * everywhere[key] or key in _keys(value_of(fact)))
            and count / unsaid[fact] >= LIFT * (everywhere[key] - group[key] + 1) / (len(texts) - size + 1)
        }
    return tied


@lru_cache(maxsize=100_000)
def _keys(text: str) -> Phrase:
    return tuple(word.key for word in find_words(text))


def _rivals(texts: Sequence[_Text]) -> dict[str, list[set[str]]]:
    """Return, for each fact, the keys of the objects of each relation that it stands under."""
    objects: defaultdict[str, set[str]] = defaultdict(set)
    relations: defaultdict[str, set[str]] = defaultdict(set)
    for text in texts:
        for slot, (_, relation, value) in zip(text.alignment.slots, text.alignment.triples, strict=True):
            objects[relation].add(text_key(value))
            relations[text.facts[slot]].add(relation)
    return {fact: [objects[name] for name in names] for fact, names in relations.items()}


def _could_say(phrase: Phrase, value: str, number_words: Mapping[str, int]) -> bool:
    """Return whether it is neither a scrap of the value nor another number."""
    own = _keys(value)
    numbers, own_numbers = (
        {
            f"<{number_words[word]}>" if word in number_words else word
            for word in words
            if word in number_words or word[0] == "<"
        }
        for words in (phrase, own)
    )
    shared = [word for word in phrase if word in own]
    is_part = len(shared) >= min(2, len(phrase))
    enough = ENOUGH_OF_LIST if ", " in value else ENOUGH_OF_VALUE
    return numbers in (set(), own_numbers) and not (is_part and len("".join(shared)) < enough * len("".join(own)))


def _is_rival(phrase: Phrase, value: str, rivals: Sequence[set[str]]) -> bool:
    own = text_key(value)
    others = [other for keys in rivals for other in keys if other != own]
    return bool(process.extractOne("".join(phrase), others, scorer=fuzz.ratio, score_cutoff=FUZZY_RATIO - 5))


def _meanings(phrase: Phrase, uses: Sequence[_Text], claims: Sequence[str], present: Counter[str]) -> dict[str, int]:
    """Return the facts that a phrase says, with their counts: one, or two that texts treat alike."""
    counts = Counter(fact for text in uses for fact in text.unsaid if fact in claims)
    rates = {fact: count / present[fact] for fact, count in counts.items()}
    meanings = [fact for fact, rate in rates.items() if 4 * rate >= max(rates.values())]
    if len(meanings) > 1:
        is_flag = any(regex.fullmatch(FLAG, value_of(fact)) for fact in meanings)
        if is_flag or len(meanings) > 2 or len(set(map(relation_of, meanings))) > 1:
            meanings = [fact for fact in meanings if rates[fact] >= 0.75 * sum(rates.values())]
    return {
        fact: counts[fact]
        for fact in meanings
        if any(word[:4] == own[:4] for word in phrase for own in _keys(value_of(fact)))
        or len({name for text in uses if fact in text.unsaid for name in text.subjects(fact)}) >= MIN_SUBJECTS
    }


def _runs(text: _Text, tied: set[str]) -> Iterator[Phrase]:
    """Yield the stretches of tied words. One other word may stand between two of them, as in "not for children"."""
    places = [place for place, word in enumerate(text.words) if word.key in tied and text.free[place]]
    groups: list[list[int]] = []
    for place in places:
        between = range(groups[-1][-1] + 1, place + 1) if groups else range(0)
        if 0 < len(between) <= 2 and all(
            text.free[at] and is_joined(text.alignment.text, text.words, at) for at in between
        ):
            groups[-1].append(place)
        else:
            groups.append([place])
    for group in groups:
        if group[-1] - group[0] < MAX_WORDS:
            yield tuple(word.key for word in text.words[group[0] : group[-1] + 1])


def _places(texts: Sequence[_Text], phrases: Mapping[Phrase, object]) -> dict[Phrase, list[tuple[_Text, int]]]:
    openers = {phrase[0] for phrase in phrases}
    places: dict[Phrase, list[tuple[_Text, int]]] = {phrase: [] for phrase in phrases}
    for text in texts:
        for start, phrase in short_runs(text.alignment.text, text.words, openers):
            if phrase in places:
                places[phrase].append((text, start))
    return places

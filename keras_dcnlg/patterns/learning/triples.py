"""Learn the patterns of triples: for each relation, sentences that say it of any subject."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice, pairwise
from statistics import fmean, geometric_mean
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import text_key
from keras_dcnlg.analysis.relations import COMMON_WORDS
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.data import Triple
from keras_dcnlg.patterns.learning.openings import Pair
from keras_dcnlg.patterns.pattern import NUMBER, NUMBER_VALUE, SUBJECT, Part, Parts, Pattern, Patterns
from keras_dcnlg.values.keys import SHARED, fact_key
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

KEPT = 3  # For each relation, so that one is left if the user bans or rejects another.
STEM = 4  # Words that start with so many equal letters are taken for the same word.
# A word that is not in a relation's name must be in the texts of this share of its subjects, and of so many.
BORNE_OUT, LEAST_SUBJECTS = 0.9, 3


class _Use(NamedTuple):
    """A reference's sentence that has a triple's object."""

    triple: Triple
    words: set[str]
    bigrams: set[tuple[Part, Part]]  # With the values as slots.
    has_article: bool  # Whether the object follows a definite one.
    parts: Parts  # The sentence as a pattern, with no such article before a slot; or none if it says more.


def learn_relation_patterns(
    pairs: Sequence[Pair], vocabulary: Vocabulary, relation_words: Mapping[str, Sequence[str]], least_uses: int
) -> Patterns:
    """Return the references' sentences that say just one triple, in words that suit nearly all its subjects.

    Those whose bigrams were written for the most values come first. Bare numbers have patterns of their own, which
    may name a unit.
    """
    groups = defaultdict[tuple[str, bool], list[_Use]](list)
    for use in (use for pair in pairs for use in _uses(pair, vocabulary)):
        groups[use.triple.relation, bool(regex.fullmatch(NUMBER_VALUE, use.triple.object))].append(use)
    patterns = [
        Pattern(parts=parts, when=((relation, NUMBER),) * is_number)
        for (relation, is_number), uses in groups.items()
        for parts in islice(_sound_sentences(uses, relation_words[relation], vocabulary, least_uses), KEPT)
    ]
    triples = {fact for alignment, _ in pairs for fact in alignment.triples if fact.relation not in vocabulary.hidden}
    subjects, relations = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for subject, relation, _ in sorted(triples):
        subjects[relation].add(subject)
        relations[subject].add(relation)
    return Patterns(
        patterns=patterns,
        subjects={name: sorted(known) for name, known in subjects.items() if len(known) < LEAST_SUBJECTS},
        neighbours={
            name: sorted({other for subject in known for other in relations[subject]} - {name})
            for name, known in subjects.items()
        },
    )


def _uses(pair: Pair, vocabulary: Vocabulary) -> Iterator[_Use]:
    alignment, text = pair
    articles, hidden = vocabulary.language.definite_articles, vocabulary.hidden
    for _, group in groupby(text, lambda token: token.sentence):
        sentence = list(group)
        mentions = {token.slot: token for token in sentence if token.slot}
        after_article = {token.slot for before, token in pairwise(sentence) if before.text.lower() in articles}
        words = {token.text.lower() for token in sentence if not token.slot}
        for triple, slot in zip(alignment.triples, alignment.slots, strict=True):
            if slot in mentions and triple.relation not in hidden:
                links = sum(
                    {fact.subject, fact.object} == {triple.subject, triple.object} for fact in alignment.triples
                )
                # "American" calls for other words around it than "United States" does.
                others = map(text_key, vocabulary.phrases.get(fact_key(slot, *triple[1:]), ()))
                is_plain = links == 1 and text_key(mentions[slot].text) not in others
                slots = {SHARED + triple.subject: SUBJECT, slot: triple.relation}
                parts = [Part(relation=slots.get(slot, slot)) if slot else Part(text) for text, slot, *_ in sentence]
                bigrams, whole = (_bigrams(parts), _as_parts(sentence, slots, vocabulary)) if is_plain else (set(), ())
                yield _Use(triple, words, bigrams, slot in after_article, whole)


def _bigrams(parts: Sequence[Part]) -> set[tuple[Part, Part]]:
    return set(pairwise(part._replace(text=part.text.lower()) for part in parts[:-1]))


def _as_parts(sentence: Sequence[Token], slots: Mapping[str, str], vocabulary: Vocabulary) -> Parts:
    """Return a sentence as a pattern if it is whole and mentions each of the slots once, and nothing else.

    An article before a slot suits only that value and is left out, unless a noun after the slot ends the
    sentence, as in "the {season} season".
    """
    is_whole = sentence[-1].text.lstrip(GLUE) in tuple(SENTENCE_ENDS)
    if not is_whole or sorted(token.slot for token in sentence if token.slot) != sorted(slots):
        return ()
    parts = []
    for at, token in enumerate(sentence):
        is_article = token.text.lower() in vocabulary.language.definite_articles
        if token.slot:
            parts.append(Part(relation=slots[token.slot]))
        elif not (is_article and sentence[at + 1].slot and at != len(sentence) - 4):
            parts.append(Part(token.text.lower() if token.opens_sentence and token.text.istitle() else token.text))
    return tuple(parts)


def _sound_sentences(
    uses: Sequence[_Use], named: Sequence[str], vocabulary: Vocabulary, least_uses: int
) -> Iterator[Parts]:
    """Yield the sentences that tell which relation they say, and have no word that is true of only some subjects."""
    subjects = defaultdict[str, set[str]](set)  # By word, those whose texts have it.
    written, articles = defaultdict[Parts, list[Triple]](list), defaultdict[str, list[bool]](list)
    for use in uses:
        for word in use.words:
            subjects[word].add(use.triple.subject)
        written[use.parts].append(use.triple)
        articles[use.triple.object].append(use.has_article)
    needs_article = len(articles) >= LEAST_SUBJECTS and fmean(map(fmean, articles.values())) >= BORNE_OUT
    least = max(LEAST_SUBJECTS, BORNE_OUT * len({use.triple.subject for use in uses}))
    free = set(vocabulary.words) - set(vocabulary.guarded)
    common = {word.lower() for word in vocabulary.words[:COMMON_WORDS] if word in free}
    stems = {word.lower()[:STEM] for word in named if word.lower() not in common}
    known = {word.lower() for word in (*free, *vocabulary.licences.get(uses[0].triple.relation, ()))}
    values = Counter(bigram for bigram, _ in {(bigram, use.triple.object) for use in uses for bigram in use.bigrams})

    def generality(parts: Parts) -> float:
        return geometric_mean(1 + values[bigram] for bigram in _bigrams(parts))

    for parts in sorted(filter(None, written), key=generality, reverse=True):
        words = {part.text.lower() for part in parts[:-1] if part.text} - common
        others = {word for word in words if word[:STEM] not in stems}
        names_relation = stems <= {word[:STEM] for word in words}
        tells_relation = words and (others or names_relation or len(set(written[parts])) >= LEAST_SUBJECTS)
        suits_all = all(word in known and len(subjects[word]) >= least for word in others)
        if tells_relation and suits_all and len(written[parts]) >= least_uses:
            yield tuple(_with_article(parts, vocabulary)) if needs_article else parts


def _with_article(parts: Parts, vocabulary: Vocabulary) -> Iterator[Part]:
    articles = vocabulary.language.definite_articles
    for before, part in pairwise([Part(), *parts]):
        if part.says_fact and before.text not in articles:
            yield Part(articles[0])
        yield part

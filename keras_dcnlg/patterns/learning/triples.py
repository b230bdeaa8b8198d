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
STEM = 4  # Words that start with so many equal letters are one.
# A word that is not the relation's own needs this share of its subjects to have it in some text, and so many.
BORNE_OUT, LEAST_SUBJECTS = 0.9, 3


class _Use(NamedTuple):
    """A reference's sentence that has a triple's object."""

    triple: Triple
    words: set[str]
    runs: set[tuple[Part, Part]]  # Its pairs of tokens, with the values as slots.
    has_article: bool  # Whether the object follows a definite one.
    parts: Parts  # The sentence as a pattern, with no such article before a slot; or none if it says more.


def learn_relation_patterns(
    pairs: Sequence[Pair], vocabulary: Vocabulary, relation_words: Mapping[str, Sequence[str]], least_uses: int
) -> Patterns:
    """Return the references' sentences that say just one triple, in words that suit nearly all its subjects.

    Those whose runs of words were written for the most values come first. Bare numbers have their own, as those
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
    triples = {one for alignment, _ in pairs for one in alignment.triples if one.relation not in vocabulary.hidden}
    subjects, relations = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for subject, relation, _ in sorted(triples):
        subjects[relation].add(subject)
        relations[subject].add(relation)
    return Patterns(
        patterns=patterns,
        subjects={name: sorted(own) for name, own in subjects.items() if len(own) < LEAST_SUBJECTS},
        neighbours={
            name: sorted(set().union(*map(relations.__getitem__, own)) - {name}) for name, own in subjects.items()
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
                links = sum({one.subject, one.object} == {triple.subject, triple.object} for one in alignment.triples)
                # "American" calls for other words around it than "United States" does.
                others = map(text_key, vocabulary.phrases.get(fact_key(slot, *triple[1:]), ()))
                is_plain = links == 1 and text_key(mentions[slot].text) not in others
                slots = {SHARED + triple.subject: SUBJECT, slot: triple.relation}
                parts = [
                    Part(relation=slots.get(one.slot, one.slot)) if one.slot else Part(one.text) for one in sentence
                ]
                runs, whole = _runs(parts * is_plain), _as_parts(sentence, slots, vocabulary) * is_plain
                yield _Use(triple, words, runs, slot in after_article, whole)


def _runs(parts: Sequence[Part]) -> set[tuple[Part, Part]]:
    return set(pairwise(one._replace(text=one.text.lower()) for one in parts[:-1]))


def _as_parts(sentence: Sequence[Token], slots: Mapping[str, str], vocabulary: Vocabulary) -> Parts:
    """Return a whole sentence that mentions each of the slots once, and nothing else.

    An article before a slot goes with that one value, unless a noun ends the sentence there: "the {season} season".
    """
    is_whole = sentence[-1].text.lstrip(GLUE) in tuple(SENTENCE_ENDS)
    if not is_whole or sorted(one.slot for one in sentence if one.slot) != sorted(slots):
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
    subjects, written, articles = (
        defaultdict[str, set[str]](set),
        defaultdict[Parts, list[Triple]](list),
        defaultdict[str, list[bool]](list),
    )
    for use in uses:
        for word in ("", *use.words):
            subjects[word].add(use.triple.subject)
        written[use.parts].append(use.triple)
        articles[use.triple.object].append(use.has_article)
    needs_article = len(articles) >= LEAST_SUBJECTS and fmean(map(fmean, articles.values())) >= BORNE_OUT
    least = max(LEAST_SUBJECTS, BORNE_OUT * len(subjects[""]))
    free = set(vocabulary.words) - set(vocabulary.guarded)
    common = {word.lower() for word in vocabulary.words[:COMMON_WORDS] if word in free}
    stems = {word.lower()[:STEM] for word in named if word.lower() not in common}
    known = {word.lower() for word in (*free, *vocabulary.wording.get(uses[0].triple.relation, ()))}
    counts = Counter(run for run, _ in {(run, use.triple.object) for use in uses for run in use.runs})
    for parts in sorted(filter(None, written), key=lambda one: -geometric_mean(1 + counts[run] for run in _runs(one))):
        words = {part.text.lower() for part in parts[:-1] if part.text} - common
        others = {word for word in words if word[:STEM] not in stems}
        is_told = bool(others) or stems <= {word[:STEM] for word in words} or len(set(written[parts])) >= LEAST_SUBJECTS
        if (
            words
            and is_told
            and len(written[parts]) >= least_uses
            and all(one in known and len(subjects[one]) >= least for one in others)
        ):
            yield tuple(_with_article(parts, vocabulary)) if needs_article else parts


def _with_article(parts: Parts, vocabulary: Vocabulary) -> Iterator[Part]:
    articles = vocabulary.language.definite_articles
    for before, part in pairwise([Part(), *parts]):
        yield from [Part(articles[0])] * (part.relation not in ("", SUBJECT) and before.text not in articles)
        yield part

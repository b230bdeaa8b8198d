"""Texts to train the checker on, each with a label for every fact and token. These are the true ones."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.slots import facts_of
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.vocabulary import NEVER, USUALLY, Vocabulary
from keras_dcnlg.checking.reading import STEM
from keras_dcnlg.checking.reasons import FINE, MISSING, NO_LABEL, SAID, WRONG_RELATION
from keras_dcnlg.values.cells import NO_SUBJECT
from keras_dcnlg.values.keys import OWN, SHARED, fact_key, value_of
from keras_dcnlg.values.tokens import GLUE

USUAL_PAIR = 1e-3  # Two words are a usual pair if they stand together more often than this in a text, on average.
ALSO_NEW = 0.3  # The chance that each further relation is renamed too, as a new domain brings several.


class Fact(NamedTuple):
    subject: str
    relation: str
    value: str
    label: int
    slot: str = ""  # That of the words which say it.
    is_closed: bool = False


class Word(NamedTuple):
    """A word, a sign, or the mention of a value."""

    text: str
    label: int
    sentence: int = 0
    slot: str = ""
    value: str = ""


class Sample(NamedTuple):
    facts: list[Fact]
    words: list[Word]

    def places_of(self, fact: Fact) -> list[int]:
        """Return where the text mentions a fact's value."""
        return [at for at, word in enumerate(self.words) if fact.slot and word.slot == fact.slot]

    def own_words(self) -> list[str]:
        """Return the distinct words that are no mention, in lower case."""
        return list(dict.fromkeys(word.text.lower() for word in self.words if not word.slot))

    def with_fact(self, old: Fact, *new: Fact) -> "Sample":
        """Return the sample with one fact replaced by others, or by none."""
        return self._replace(facts=[kept for fact in self.facts for kept in (new if fact is old else [fact])])

    def without_unsaid_facts(self) -> "Sample":
        """Return the sample with no label on the facts that its text rightly leaves out."""
        return self._replace(
            facts=[fact._replace(label=NO_LABEL) if fact.label == MISSING else fact for fact in self.facts]
        )

    def without_word_labels(self) -> "Sample":
        return self._replace(words=[word._replace(label=NO_LABEL) for word in self.words])


def true_sample(alignment: Alignment, tokens: Sequence[Token], vocabulary: Vocabulary) -> Sample:
    """Return a reference as a sample. What the aligner cannot vouch for has no label."""
    columns = vocabulary.table.columns if vocabulary.table else {}
    mentioned, facts = {token.slot for token in tokens} | {SHARED + NO_SUBJECT}, []
    for (subject, relation, value), slot in zip(alignment.triples, alignment.slots, strict=True):
        is_closed = slot[0] == OWN and relation in columns and columns[relation].is_closed
        often = NEVER if fact_key(slot, relation, value) in vocabulary.left_out else vocabulary.said.get(relation)
        # A category that texts usually say is said here too, in words that no wording has yet.
        if slot in mentioned or (is_closed and often == USUALLY and alignment.text):
            label = SAID if SHARED + subject in mentioned or columns else NO_LABEL
        else:
            label = MISSING if often == NEVER else NO_LABEL
        facts.append(Fact(subject, relation, value, label, slot, is_closed))
    values = {slot: value_of(fact) for slot, fact in facts_of(alignment).items()}
    words = [
        Word(token.text.strip(GLUE), FINE, token.sentence, token.slot or "", values.get(token.slot or "", ""))
        for token in tokens
    ]
    return Sample(facts, words)


class Pool:
    """True samples, indexed so that one can borrow from others like it."""

    def __init__(self, samples: Iterable[Sample], vocabulary: Vocabulary) -> None:
        self.samples = [sample for sample in samples if sample.words]
        columns = vocabulary.table.columns if vocabulary.table else {}
        self.is_table, self.lists = bool(columns), {name for name, column in columns.items() if column.kind == "list"}
        self.language = vocabulary.language
        self.flags = {name for name, column in columns.items() if column.kind == "flag"}
        self.by_relation: defaultdict[str, list[Sample]] = defaultdict(list)
        self.by_subject: defaultdict[str, list[Sample]] = defaultdict(list)
        values: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for sample in self.samples:
            self.by_subject[sample.facts[0].subject].append(sample)
            for fact in sample.facts:
                self.by_relation[fact.relation].append(sample)
                values[fact.relation][fact.value] = None
        self.values = {relation: list(distinct) for relation, distinct in values.items()}
        self._pairs = Counter(_pair(*two) for sample in self.samples for two in pairwise(sample.words))
        self._texts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # By relation and word; "" is any.
        for sample in self.samples:
            words = ["", *sample.own_words()]
            for relation in {"", *(fact.relation for fact in sample.facts)}:
                self._texts[relation].update(words)

    def share_due_to(self, relation: str, word: str) -> float:
        """Return the share of a word's uses that a relation accounts for, beyond chance."""
        of_relation, every = self._texts[relation], self._texts[""]
        chance = of_relation[""] / (every[""] + 1)
        return (of_relation[word] / max(every[word], 1) - chance) / (1 - chance)

    def is_usual(self, first: Word, second: Word) -> bool:
        """Return whether true texts have these words in a row. All mentions count as one word."""
        return self._pairs[_pair(first, second)] > USUAL_PAIR * len(self.samples)

    def like(self, sample: Sample, rng: random.Random) -> Sample:
        """Draw a sample: half of the time, one that shares a relation with this."""
        return rng.choice((rng.random() < 0.5 and self.by_relation[rng.choice(sample.facts).relation]) or self.samples)


def joined(first: Sample, pool: Pool, rng: random.Random) -> Sample:
    """Return a sample followed by another that has none of its facts, as a divided plan is written.

    Without such samples, an odd mix of relations would by itself betray a fault. The second text may be about a
    value of the first.
    """
    subject = first.facts[0].subject
    second = rng.choice(pool.by_subject[subject] if rng.random() < 0.3 else pool.samples)
    things = [subject] if pool.is_table else [subject, rng.choice(first.facts).value, second.facts[0].subject]
    renamed = {second.facts[0].subject: rng.choice(things)}
    facts = [
        fact._replace(subject=renamed.get(fact.subject, fact.subject), slot=fact.slot + "+" * (fact.slot[0] == OWN))
        for fact in second.facts
    ]
    if pool.is_table:
        clashes = {fact.relation for fact in facts} & {fact.relation for fact in first.facts}
    else:
        clashes = {fact.value for fact in facts} & {*renamed, *(end for fact in first.facts for end in fact[:3:2])}
    if clashes:
        return first
    words = [
        word._replace(
            sentence=first.words[-1].sentence + 1 + word.sentence,
            slot=word.slot + "+" * word.slot.startswith(OWN),
            value=renamed.get(word.value, word.value),
        )
        for word in second.words
    ]
    return Sample(first.facts + facts, first.words + words)


def with_new_relations(sample: Sample, pool: Pool, rng: random.Random) -> Sample:
    """Return the sample with some relations renamed, as if training had never shown them.

    The words that training owes to those are misspelt, as they would be new too. What is left to tell a false text by
    is the wording of some other relation.
    """
    relations = list(dict.fromkeys(fact.relation for fact in sample.facts))
    chosen = {rng.choice(relations), *(name for name in relations if rng.random() < ALSO_NEW)}
    worded = chosen - {fact.relation for fact in sample.facts if fact.label == WRONG_RELATION}
    misspelt = {
        word: f"{word[:STEM]}q{word[STEM:]}"
        for word in sample.own_words()
        if word.isalpha() and rng.random() < max((pool.share_due_to(name, word) for name in worded), default=0)
    }
    words = [
        word if word.slot else word._replace(text=misspelt.get(word.text.lower(), word.text)) for word in sample.words
    ]
    facts = [fact._replace(relation=f"{fact.relation}_") if fact.relation in chosen else fact for fact in sample.facts]
    return Sample(facts, words)


def with_plain_sentence(sample: Sample, template: str, fact: Fact, relation_words: Sequence[str]) -> Sample:
    """Return the sample with a fact added, and its plain sentence."""
    sentence, fact = sample.words[-1].sentence + 1 if sample.words else 0, fact._replace(label=SAID, slot="plain")
    fields = {
        "{subject}": Word(fact.subject, FINE, sentence, SHARED + fact.subject, fact.subject),
        "{value}": Word(fact.value, FINE, sentence, fact.slot, fact.value),
    }
    parts = regex.findall(r"\{\w+\}|\w+|\S", template.replace("{relation}", " ".join(relation_words)))
    return Sample(
        [*sample.facts, fact], sample.words + [fields.get(part, Word(part, FINE, sentence)) for part in parts]
    )


def _pair(*words: Word) -> tuple[str, ...]:
    return tuple("" if word.slot else word.text.lower() for word in words)

"""Seeded faults: each function spoils a true sample, and labels what it did. It gives `None` if it cannot.

Most change the input and not the text, so that the checker cannot tell them by a seam in the grammar.
"""

from collections.abc import Callable, Sequence
from random import Random

from keras_dcnlg.checking.reasons import (
    BROKEN,
    CONTRADICTED,
    MISSING,
    NO_LABEL,
    REPEATED,
    SAID,
    UNSUPPORTED,
    WRONG_RELATION,
    WRONG_SUBJECT,
)
from keras_dcnlg.checking.samples import Fact, Pool, Sample, Word
from keras_dcnlg.values.keys import OWN, SHARED

Fault = Callable[[Sample, Pool, Random], Sample | None]
TRIES = 6
LONGEST_SPAN = 3


def swap_values(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """Two facts trade their values."""
    if len(said := _said(sample)) < 2:
        return None
    first, other = rng.sample(said, 2)
    if first[:2] == other[:2] or first.value == other.value or first.is_closed or other.is_closed:
        return None
    spoilt = sample
    for fact, given in ((first, other), (other, first)):
        label = WRONG_SUBJECT if fact.relation == given.relation else WRONG_RELATION
        spoilt = spoilt.with_fact(fact, fact._replace(value=given.value, label=label))
    return spoilt.without_word_labels()


def swap_things(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """Two things trade their places in the text, as subjects too."""
    things = list({word.value: word for word in sample.words if word.slot.startswith(SHARED)}.values())
    if len(things) < 2:
        return None
    first, other = rng.sample(things, 2)
    trade, pairs = {first.value: other.value, other.value: first.value}, {fact[:3] for fact in sample.facts}
    words = [
        (other if word.slot == first.slot else first)._replace(sentence=word.sentence) if word.value in trade else word
        for word in sample.words
    ]
    facts = []
    for fact in sample.facts:
        subject, value = (trade.get(end, end) for end in (fact.subject, fact.value))
        is_kept = fact.label != SAID or (subject, fact.relation, value) in pairs
        is_moved = value == fact.value or {subject, value} == trade.keys()
        facts.append(fact if is_kept else fact._replace(label=WRONG_SUBJECT if is_moved else WRONG_RELATION))
    return Sample(facts, words).without_word_labels() if facts != sample.facts else None


def swap_cells(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """The words for two columns' values trade their places in the text."""
    if len(said := [fact for fact in _said(sample) if fact.slot[0] == OWN and fact.relation not in pool.flags]) < 2:
        return None
    chosen, other = rng.sample(said, 2)
    if chosen.relation == other.relation or chosen.value == other.value:
        return None
    words, first, second = list(sample.words), rng.choice(sample.places_of(chosen)), rng.choice(sample.places_of(other))
    for at, given in ((first, second), (second, first)):
        words[at] = sample.words[given]._replace(sentence=words[at].sentence)
    facts = [fact._replace(label=WRONG_RELATION) if fact in (chosen, other) else fact for fact in sample.facts]
    return Sample(facts, words).without_word_labels()


def change_relation(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """A fact gets another relation."""
    fact, other = _one_said(sample, rng), rng.choice(pool.like(sample, rng).facts)
    if fact is None or fact.is_closed or other.is_closed or other.relation == fact.relation:
        return None
    return sample.with_fact(fact, fact._replace(relation=other.relation, label=WRONG_RELATION)).without_word_labels()


def change_subject(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """A fact moves to another thing that the text names."""
    if pool.is_table or (fact := _one_said(sample, rng)) is None:
        return None
    others = sorted({word.value for word in sample.words if word.slot} - {fact.subject, fact.value})
    subjects = sorted({known.subject for known in sample.facts}.intersection(others))
    if not others:
        return None
    return _moved(sample, fact, rng.choice((rng.random() < 0.7 and subjects) or others), fact.value)


def turn_round(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """A fact's subject and object trade their places."""
    if pool.is_table or (fact := _one_said(sample, rng)) is None:
        return None
    return _moved(sample, fact, fact.value, fact.subject)


def change_category(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """A flag is flipped, or a category gets another of its column's values."""
    if not (closed := [fact for fact in sample.facts if fact.is_closed and fact.label == SAID]):
        return None
    fact = rng.choice(closed)
    taken = {known.value for known in sample.facts if known.relation == fact.relation}
    if not (values := [value for value in pool.values[fact.relation] if value not in taken]):
        return None
    label = MISSING if fact.relation in pool.lists else CONTRADICTED
    return sample.with_fact(fact, fact._replace(value=rng.choice(values), label=label)).without_word_labels()


def negate(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """A negation follows the verb that stands last before a value, or else first after it."""
    language, words = pool.language, sample.words
    if (fact := _one_said(sample, rng)) is None or fact.is_closed or not language.negations:
        return None
    place = sample.places_of(fact)[0]
    sentence = [at for at, word in enumerate(words) if word.sentence == words[place].sentence]
    verbs = [at for at in sentence if words[at].text.lower() in language.clause_words.auxiliaries]
    if not verbs or any(words[at].text.lower() in language.negations for at in sentence):
        return None
    verb = max((at for at in verbs if at < place), default=verbs[0])
    if any(words[at].slot for at in range(min(verb, place) + 1, max(verb, place))):
        return None
    negation = Word(rng.choice(language.negations), NO_LABEL, words[place].sentence)
    facts = [
        known._replace(label=CONTRADICTED if known is fact else NO_LABEL)
        if {*sample.places_of(known)} & {*sentence}
        else known
        for known in sample.facts
    ]
    return Sample(facts, [*words[: verb + 1], negation, *words[verb + 1 :]]).without_word_labels()


def add_fact(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """The input gains a category, or a second relation for a value, which the text does not say."""
    fact, other = rng.choice(sample.facts), rng.choice(pool.like(sample, rng).facts)
    if fact.is_closed and not other.is_closed:
        return None
    value = other.value if other.is_closed else fact.value
    if any(
        known.relation == other.relation and (known.relation not in pool.lists or known.value == value)
        for known in sample.facts
    ):
        return None
    added = other._replace(subject=fact.subject, value=value, label=MISSING, slot="")
    return sample._replace(facts=[*sample.facts, added])


def remove_fact(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """The input loses a fact that the text says."""
    if (fact := _one_said(sample, rng)) is None or len(sample.facts) < 2:
        return None
    rest = sample.with_fact(fact)
    if not fact.is_closed and any(fact.value in (kept.subject, kept.value) for kept in rest.facts):
        return None
    places = sample.places_of(fact)
    sentences = {sample.words[at].sentence for at in places}
    words = [
        word._replace(label=UNSUPPORTED if at in places else NO_LABEL) if word.sentence in sentences else word
        for at, word in enumerate(sample.words)
    ]
    return rest._replace(words=words)


def misplace_value(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """One value also stands where another did, as a year does in "A ticket costs 1931 euros"."""
    if len(said := _said(sample)) < 2:
        return None
    lost, doubled = rng.sample(said, 2)
    if lost.relation == doubled.relation or doubled.is_closed or lost.value == doubled.value:
        return None
    mention = sample.words[sample.places_of(doubled)[0]]
    words = [mention._replace(sentence=word.sentence) if word.slot == lost.slot else word for word in sample.words]
    facts = [
        fact._replace(label=NO_LABEL) if lost.value == fact.subject else fact
        for fact in sample.facts
        if fact is not lost
    ]
    facts = [fact._replace(label=WRONG_RELATION) if fact[:3] == doubled[:3] else fact for fact in facts]
    return Sample(facts + [lost._replace(label=MISSING)] * (rng.random() < 0.3), words).without_word_labels()


def cut_mention(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """The text loses the words for a category, or their whole sentence."""
    if (fact := _one_said(sample, rng)) is None or not fact.is_closed:
        return None
    sentences = {sample.words[at].sentence for at in sample.places_of(fact)}
    words = [word for word in sample.words if word.sentence not in sentences]
    if not words or rng.random() < 0.5:
        words = [word for word in sample.words if word.slot != fact.slot]
    cut = Sample(sample.facts, words)
    facts = [
        other if cut.places_of(other) else other._replace(label=MISSING if sample.places_of(other) else NO_LABEL)
        for other in sample.facts
    ]
    return Sample(facts, words).without_word_labels()


def repeat_words(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """A sentence or a run of words stands twice."""
    words, start = sample.words, rng.randrange(len(sample.words))
    if rng.random() < 0.5:
        copy = [word for word in words if word.sentence == words[start].sentence]
        end = rng.choice(
            [len(words), max(at for at, word in enumerate(words) if word.sentence == copy[0].sentence) + 1]
        )
    else:
        end = min(start + rng.randint(2, 2 * LONGEST_SPAN), len(words) - 1)
        copy = words[start:end]
        copy = [Word(",", NO_LABEL, copy[0].sentence)] * (rng.random() < 0.3) + copy if len(copy) > 1 else []
    repeats = [word._replace(label=REPEATED if at >= len(copy) // 2 else NO_LABEL) for at, word in enumerate(copy)]
    return _without_fact_labels(sample, words[:end] + repeats + words[end:]) if copy else None


def break_sentence(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """A few words are lost, or give way to some from another text, or a sentence stops in the middle."""
    words, other = sample.words, pool.like(sample, rng).words
    start, kind = rng.randrange(len(words)), rng.random()
    end, borrowed = start + rng.randint(2, LONGEST_SPAN), list[Word]()
    if kind < 0.2:
        end = max(at for at, word in enumerate(words) if word.sentence == words[start].sentence)
    elif kind < 0.7:
        end, first = start + rng.randint(0, LONGEST_SPAN - 1), rng.randrange(len(other))
        borrowed = [
            word._replace(sentence=words[start].sentence) for word in other[first:][: rng.randint(1, LONGEST_SPAN)]
        ]
    spoilt = words[:start] + borrowed + words[end:]
    seams = {start - 1, start + len(borrowed) - 1} - {-1, len(spoilt) - 1}
    # Where the words still follow each other as they do in some true text, nothing is surely broken.
    odd = {at + 1 for at in seams if at + 1 < len(spoilt) and not pool.is_usual(spoilt[at], spoilt[at + 1])}
    if not odd or any(word.slot for word in borrowed):
        return None
    near = {words[start].sentence, words[min(end, len(words) - 1)].sentence}
    labelled = [
        word._replace(label=BROKEN if at in odd else NO_LABEL) if word.sentence in near else word
        for at, word in enumerate(spoilt)
    ]
    return _without_fact_labels(sample, labelled)


FAULTS: dict[Fault, float] = {
    swap_values: 3,
    swap_things: 2,
    swap_cells: 4,
    change_relation: 2,
    change_subject: 2,
    turn_round: 2,
    change_category: 3,
    negate: 0.7,
    add_fact: 2,
    remove_fact: 1,
    misplace_value: 1,
    cut_mention: 2,
    repeat_words: 1.5,
    break_sentence: 3,
}


def with_fault(sample: Sample, pool: Pool, rng: Random) -> Sample | None:
    """Return the sample with one fault, drawn from those that it allows."""
    faults = rng.choices(list(FAULTS), list(FAULTS.values()), k=TRIES)
    return next(filter(None, (fault(sample, pool, rng) for fault in faults)), None)


def _moved(sample: Sample, fact: Fact, subject: str, value: str) -> Sample | None:
    if any(other[:3] == (subject, fact.relation, value) for other in sample.facts):
        return None
    moved = fact._replace(subject=subject, value=value, label=WRONG_SUBJECT)
    return sample.with_fact(fact, moved).without_word_labels()


def _said(sample: Sample) -> list[Fact]:
    slots = {word.slot for word in sample.words}
    return [fact for fact in sample.facts if fact.label == SAID and fact.slot in slots]


def _one_said(sample: Sample, rng: Random) -> Fact | None:
    said = _said(sample)
    return rng.choice(said) if said else None


def _without_fact_labels(sample: Sample, words: Sequence[Word]) -> Sample:
    return Sample([fact._replace(label=NO_LABEL) for fact in sample.facts], list(words))

"""Learn a table's patterns: propose sentences, and keep those that say only what a row determines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.patterns.cutting import LEAST_SUPPORT, Cutter
from keras_dcnlg.patterns.evidence import ORDER, Evidence, grams_of, keys_of
from keras_dcnlg.patterns.pattern import (
    EMPTY,
    PHRASE,
    SENTENCE,
    SUBJECT,
    Fact,
    Part,
    Parts,
    Pattern,
    Patterns,
    relations_of,
    shape_patterns,
)
from keras_dcnlg.patterns.preferences import STOCK, Node, with_preferences
from keras_dcnlg.patterns.sentences import BROKEN, SentenceReader
from keras_dcnlg.rules.cells import Table

SOUND = 3  # So many rows must have each run of words in a pattern. With fewer it is thin.
CUT_ROUNDS, MOST_CUT = 3, 1500  # In each round, so many of the commonest sentences lose slots.
Pair = tuple[Alignment, Sequence[Token]]


class _Proposal(NamedTuple):
    parts: Parts
    when: frozenset[Fact]
    opens: bool


def learn_patterns(
    pairs: Sequence[Pair], shortened: Sequence[Pair], vocabulary: Vocabulary, table: Table, nodes: Sequence[Node]
) -> Patterns:
    """Return the patterns of aligned references. Their `shortened` copies propose more, but are no evidence."""
    read = SentenceReader(vocabulary, table)
    texts, firsts = [read(*pair) for pair in pairs], dict[object, int]()
    joints, facts = read.joints, [_facts(alignment) for alignment, _ in pairs]
    closed = {name for name, column in table.columns.items() if column.is_closed} - vocabulary.hidden
    tests = {fact for own in facts for fact in own if fact[0] in closed or fact[0] in table.conditions}
    rows = [firsts.setdefault(tuple(alignment.triples), at) for at, (alignment, _) in enumerate(pairs)]
    judge = _Judge(evidence := Evidence(texts, facts, rows, tests), vocabulary, table)
    flags = {name for name, column in table.columns.items() if column.kind == "flag"}
    cutter = Cutter(evidence, flags, vocabulary.language.negations)

    def proposals(texts: Iterable[Sequence[Parts]], facts: Iterable[Sequence[Fact]], least: int) -> Counter[_Proposal]:
        given = Counter(
            _Proposal(parts, judge.inherited(parts, own), at == 0)
            for sentences, own in zip(texts, facts, strict=True)
            for at, parts in enumerate(sentences)
            if BROKEN not in parts
        )
        found = Counter[_Proposal]()
        for one, count in (entry for entry in given.items() if entry[1] >= least):
            found[one._replace(parts=cutter.without_extras(one.parts))] += count
        return found

    found = latest = proposals(texts, facts, 1)
    for _ in range(CUT_ROUNDS):
        shorter = Counter[_Proposal]()
        for one, count in latest.most_common(MOST_CUT):
            for parts in cutter.with_fewer_slots(one.parts):
                shorter[_Proposal(parts, judge.inherited(parts, one.when), one.opens)] += count
        latest = Counter({one: count for one, count in shorter.items() if one not in found})
        found = found + latest
    of_clauses = proposals((read(*pair) for pair in shortened), (_facts(one) for one, _ in shortened), SOUND)
    for one, _ in found.most_common(MOST_CUT):
        of_clauses.update(_without_a_modifier(one))
    # What was cut by rule may have one seam that no reference has.
    judged = [*(judge(one, 0) for one in found), *(judge(one, 1) for one in of_clauses)]
    patterns = list(dict.fromkeys(filter(None, judged)))
    return Patterns(patterns=with_preferences(patterns, texts, evidence, nodes), joints=joints)


def _without_a_modifier(proposal: _Proposal) -> Iterator[_Proposal]:
    """Yield a sentence without one of two slots that stand together before a word, for rows that lack that cell."""
    parts = proposal.parts
    for at in range(1, len(parts) - 2):
        if all(one.relation not in ("", SUBJECT) for one in parts[at : at + 2]) and parts[at + 2].text.isalpha():
            for gone in (place for place in (at, at + 1) if not parts[place].value):
                when = proposal.when | {(parts[gone].relation, EMPTY)}
                yield _Proposal(parts[:gone] + parts[gone + 1 :], when, proposal.opens)


def _facts(alignment: Alignment) -> list[Fact]:
    """Return a row's facts, and the shape of each cell that is a phrase or a sentence."""
    facts, shapes = [triple[1:] for triple in alignment.triples], shape_patterns(alignment.language).items()
    return facts + [
        (name, shape) for name, cell in facts for shape, pattern in shapes if regex.fullmatch(pattern, cell)
    ]


class _Judge:
    """Gives a proposal its conditions, or turns it down."""

    def __init__(self, evidence: Evidence, vocabulary: Vocabulary, table: Table) -> None:
        self._evidence, self._vocabulary, self._table = evidence, vocabulary, table
        self._guarded, self._unsaid = set(vocabulary.guarded), vocabulary.unsaid
        self._categories = [name for name, column in table.columns.items() if column.kind == "category"]
        required = {name: one for name, one in table.conditions.items() if one.wordings and one.is_required}
        self._dependents = {name: {name, *one.dependents} for name, one in required.items()}

    def inherited(self, parts: Parts, facts: Iterable[Fact]) -> frozenset[Fact]:
        """Return the row's case of each condition that goes with these slots. A lack of "minus" says a case too."""
        said = set(relations_of(parts))
        return frozenset(fact for fact in facts if said & self._dependents.get(fact[0], set()))

    def __call__(self, proposal: _Proposal, seams: int) -> Pattern | None:
        (parts, inherited, opens), evidence = proposal, self._evidence
        keys, said, mentions = keys_of(parts), relations_of(parts), Counter(part.relation for part in parts)
        if not self._unsaid.isdisjoint(said) or any(mentions[name] > 1 for name in said):
            return None
        if opens and self._table.has_subject and SUBJECT not in mentions:
            return None
        supports = sorted(map(evidence.support, grams_of(keys, [ORDER])))[seams * (ORDER - 1) :]
        if (support := min([*supports[:1], *map(evidence.support, grams_of(keys, [1]))])) < LEAST_SUPPORT:
            return None
        when = {*inherited, *((part.relation, part.value) for part in parts if part.value)}
        when |= {(part.relation, PHRASE) for part in parts if part.is_phrase}
        when |= evidence.conditions(parts, grams_of(keys, [1, 2]))
        # Words that go with a slot may stand without it only where its cell is empty.
        when |= {(name, EMPTY) for name in evidence.needs(parts).difference(said)}
        if [part.relation for part in parts if part.relation or part.text.isalpha()] == said[:1]:
            when |= {(name, SENTENCE) for name in said}  # It is nothing but its cell.
        fitting = evidence.fitting(said, when)
        if (
            not (fitting or seams)
            or self._states_more(parts)
            or self._fills_a_slot(parts)
            or not (said or self._is_stock(parts, fitting))
        ):
            return None
        return Pattern(
            parts=parts, when=tuple(sorted(when)), opens=opens, is_thin=support < SOUND or self._has_rivals(parts)
        )

    def _states_more(self, parts: Parts) -> bool:
        """Return whether a name, a number or a weekday stands in it, which no slot and no condition explains."""
        licensed = {word for name in relations_of(parts) for word in self._vocabulary.wording.get(name, ())}
        guarded = (one for one in parts if one.text in self._guarded and not one.relation)
        return any(
            one.text.lower() not in licensed and not self._evidence.conditions(parts, [(one.key,)]) for one in guarded
        )

    def _fills_a_slot(self, parts: Parts) -> bool:
        """Return whether a word stands where references mostly have a category, and so may say one of its values."""
        support, said = self._evidence.support, relations_of(parts)
        slots = [Part(relation=name).key for name in self._categories if name not in said]
        return any(
            support((before.key, slot)) > support((before.key, word.key)) > support((slot, word.key))
            for before, word in pairwise(parts)
            if before.relation and not word.relation and word.text.isalpha()
            for slot in slots
        )

    def _has_rivals(self, parts: Parts) -> bool:
        """Return whether it has a word that mostly gives way to others, as "east" may, with no condition to decide."""
        return any(
            self._evidence.is_outvoted(gram) and not self._evidence.conditions(parts, [gram[1:2]])
            for gram in grams_of(keys_of(parts), [3])
        )

    def _is_stock(self, parts: Parts, fitting: int) -> bool:
        counts = ((self._evidence.texts_with[(part.key,)] & fitting).bit_count() for part in parts)
        return min(counts) >= STOCK * fitting.bit_count()

"""Learn a table's patterns: propose the references' sentences and shorter forms of them, judge and rank those."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import regex

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.patterns.cutting import Cutter
from keras_dcnlg.patterns.evidence import Evidence
from keras_dcnlg.patterns.judging import SOUND, Judge, Proposal
from keras_dcnlg.patterns.pattern import (
    EMPTY,
    SUBJECT,
    Fact,
    Parts,
    Patterns,
    shape_patterns,
)
from keras_dcnlg.patterns.preferences import Node, with_preferences
from keras_dcnlg.patterns.sentences import BROKEN, SentenceReader
from keras_dcnlg.rules.cells import Table

CUT_ROUNDS, MOST_CUT = 3, 1500  # In each round, so many of the commonest sentences lose slots.
Pair = tuple[Alignment, Sequence[Token]]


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
    judge = Judge(evidence := Evidence(texts, facts, rows, tests), vocabulary, table)
    flags = {name for name, column in table.columns.items() if column.kind == "flag"}
    cutter = Cutter(evidence, flags, vocabulary.language.negations)

    def proposals(texts: Iterable[Sequence[Parts]], facts: Iterable[Sequence[Fact]], least: int) -> Counter[Proposal]:
        given = Counter(
            Proposal(parts, judge.inherited(parts, own), at == 0)
            for sentences, own in zip(texts, facts, strict=True)
            for at, parts in enumerate(sentences)
            if BROKEN not in parts
        )
        found = Counter[Proposal]()
        for one, count in (entry for entry in given.items() if entry[1] >= least):
            found[one._replace(parts=cutter.without_extras(one.parts))] += count
        return found

    found = latest = proposals(texts, facts, 1)
    for _ in range(CUT_ROUNDS):
        shorter = Counter[Proposal]()
        for one, count in latest.most_common(MOST_CUT):
            for parts in cutter.with_fewer_slots(one.parts):
                shorter[Proposal(parts, judge.inherited(parts, one.when), one.opens)] += count
        latest = Counter({one: count for one, count in shorter.items() if one not in found})
        found = found + latest
    of_clauses = proposals((read(*pair) for pair in shortened), (_facts(one) for one, _ in shortened), SOUND)
    for one, _ in found.most_common(MOST_CUT):
        of_clauses.update(_without_a_modifier(one))
    judged = [*map(judge, found), *(judge(one, is_by_rule=True) for one in of_clauses if one not in found)]
    patterns = list(dict.fromkeys(filter(None, judged)))
    return Patterns(patterns=with_preferences(patterns, texts, evidence, nodes), joints=joints)


def _without_a_modifier(proposal: Proposal) -> Iterator[Proposal]:
    """Yield a sentence without one of two slots that stand together before a word, for rows that lack that cell."""
    parts = proposal.parts
    for at in range(1, len(parts) - 2):
        if all(one.relation not in ("", SUBJECT) for one in parts[at : at + 2]) and parts[at + 2].text.isalpha():
            for gone in (place for place in (at, at + 1) if not parts[place].value):
                when = proposal.when | {(parts[gone].relation, EMPTY)}
                yield Proposal(parts[:gone] + parts[gone + 1 :], when, proposal.opens)


def _facts(alignment: Alignment) -> list[Fact]:
    """Return a row's facts, and the shape of each cell that is a phrase or a sentence."""
    facts, shapes = [triple[1:] for triple in alignment.triples], shape_patterns(alignment.language).items()
    return facts + [
        (name, shape) for name, cell in facts for shape, pattern in shapes if regex.fullmatch(pattern, cell)
    ]

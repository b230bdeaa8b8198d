"""Learn a table's patterns: propose the references' sentences and shorter forms of them, judge and rank those."""

from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.patterns.learning.evidence import Evidence
from keras_dcnlg.patterns.learning.judging import SOUND, Judge, Proposal
from keras_dcnlg.patterns.learning.openings import Pair, first_words, lowered_words, odd_openings
from keras_dcnlg.patterns.learning.preferences import STOCK, Node, optional_facts, with_preferences
from keras_dcnlg.patterns.learning.proposing import Cutter, shorter_by_rule, spliced, with_other_reference
from keras_dcnlg.patterns.learning.sentences import BROKEN, SentenceReader
from keras_dcnlg.patterns.pattern import (
    PHRASE,
    SENTENCE,
    STARTS,
    Fact,
    Parts,
    Patterns,
    relations_of,
    shape_regex,
)
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.keys import FLAG
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS

MOST_SPLICED, PUT_TOGETHER = 120, 6.0  # So many of the commonest sentences; and the merit that a result loses.
CUT_ROUNDS, MOST_CUT = 3, 1500  # In each round, so many of the commonest sentences lose slots.


def learn_patterns(
    pairs: Sequence[Pair],
    shortened: Sequence[Pair],
    proposed: Sequence[Pair],
    vocabulary: Vocabulary,
    table: Table,
    nodes: Sequence[Node],
) -> Patterns:
    """Return the patterns of aligned references.

    Their `shortened` copies propose more, and so do the texts that a network has `proposed`. Neither is evidence.
    """
    openings = odd_openings(pairs, table)
    ((end, count),) = Counter(text[-1].text for _, text in pairs if text).most_common(1) or [("", 0)]
    stop = end if end.strip(GLUE) in tuple(SENTENCE_ENDS) and 2 * count >= len(pairs) else ""
    read = SentenceReader(vocabulary, table, openings, stop)
    texts, firsts = [read(*pair) for pair in pairs], dict[object, int]()
    joints, by_rule, facts = read.joints, read.by_rule, [_facts(alignment) for alignment, _ in pairs]
    closed = {name for name, column in table.columns.items() if column.is_closed} - vocabulary.hidden
    tests = {fact for own in facts for fact in own if fact[0] in closed or fact[0] in table.conditions}
    # An earlier run may not know its flags as such.
    tests |= {
        fact for own in facts for fact in own if fact[0] not in vocabulary.hidden and regex.fullmatch(FLAG, fact[1])
    }
    starts = Counter(fact for own in facts for fact in own if fact[1].startswith(STARTS))
    tests |= {fact for fact, count in starts.items() if count >= SOUND and fact[0] not in vocabulary.hidden}
    categories = {name for name, column in table.columns.items() if column.kind == "category"} - table.conditions.keys()
    rows = [firsts.setdefault(tuple(alignment.triples), at) for at, (alignment, _) in enumerate(pairs)]
    judge = Judge(evidence := Evidence(texts, facts, rows, tests, categories), vocabulary, table, openings)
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

    def proposals_of(others: Sequence[Pair], least: int) -> Counter[Proposal]:
        return proposals((read(*pair) for pair in others), (_facts(one) for one, _ in others), least)

    found = latest = proposals(texts, facts, 1)
    for _ in range(CUT_ROUNDS):
        shorter = Counter[Proposal]()
        for one, count in latest.most_common(MOST_CUT):
            for parts in cutter.with_fewer_slots(one.parts):
                shorter[Proposal(parts, judge.inherited(parts, one.when), one.opens)] += count
        latest = Counter({one: count for one, count in shorter.items() if one not in found})
        found = found + latest
    of_clauses = proposals_of(shortened, SOUND)
    for one, _ in found.most_common(MOST_CUT):
        of_clauses.update(shorter_by_rule(one, vocabulary.language.clause_words))
    judged = [
        *(judge(one) for one, _ in found.most_common()),
        *(judge(one, is_by_rule=True) for one in of_clauses if one not in found),
    ]
    patterns = list(dict.fromkeys(filter(None, judged)))
    # What is put together in other ways only fills the gaps.
    known = {(frozenset(one.topics), one.opens) for one in patterns if not one.is_thin}
    more = [*proposals_of(proposed, 1), *spliced([one for one, _ in found.most_common(MOST_SPLICED)])]
    gaps = (one for one in dict.fromkeys(more) if (frozenset(relations_of(one.parts)), one.opens) not in known)
    pronoun = _usual_pronoun(texts, vocabulary)
    turned = (other for one in (found + of_clauses if pronoun else ()) for other in with_other_reference(one, pronoun))
    judged = [*map(judge, gaps), *(judge(one, is_by_rule=True) for one in dict.fromkeys(turned) if one not in found)]
    patterns += [one.model_copy(update={"merits": (-PUT_TOGETHER,)}) for one in dict.fromkeys(judged) if one]
    supported = [(alignment, read.supported(alignment, text)) for alignment, text in pairs]
    ranked = with_preferences(patterns, texts, evidence, nodes)
    return Patterns(
        patterns=ranked,
        joints=joints,
        by_rule=by_rule,
        lowered=lowered_words(pairs),
        optional=optional_facts(supported, table, vocabulary.hidden, nodes),
    )


def _usual_pronoun(texts: Sequence[Sequence[Parts]], vocabulary: Vocabulary) -> str:
    """Return the pronoun that starts the references' later sentences, if they keep to one that has no gender."""
    language = vocabulary.language
    starts = (parts[0].key for sentences in texts for parts in sentences[1:])
    counts = Counter(word for word in starts if word in language.clause_words.subject_pronouns)
    usual = (word for word, count in counts.items() if count >= max(SOUND, STOCK * counts.total()))
    return next((word for word in usual if word not in language.gendered), "")


def _facts(alignment: Alignment) -> list[Fact]:
    """Return a row's facts, and the shapes of its cells."""
    facts = [triple[1:] for triple in alignment.triples]
    shapes = {shape: shape_regex(shape, alignment.language) or "" for shape in (PHRASE, SENTENCE)}
    matched = [(name, shape) for name, cell in facts for shape in shapes if regex.fullmatch(shapes[shape], cell)]
    return [*facts, *matched, *((name, STARTS + word) for name, word in first_words(alignment).items())]

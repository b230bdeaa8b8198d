"""Learn a table's patterns: propose the references' sentences and variants of them, then judge and rank those."""

from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.patterns.learning.evidence import SOUND, STOCK, Evidence, Texts
from keras_dcnlg.patterns.learning.judging import Judge, Proposal
from keras_dcnlg.patterns.learning.openings import Pair, first_words, lowered_words, odd_openings
from keras_dcnlg.patterns.learning.preferences import Node, optional_facts, with_preferences
from keras_dcnlg.patterns.learning.proposing import Cutter, shorter_by_rule, with_other_subject
from keras_dcnlg.patterns.learning.sentences import BROKEN, SentenceReader
from keras_dcnlg.patterns.pattern import PHRASE, SENTENCE, STARTS, Fact, Parts, Patterns, has_shape, relations_of
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.keys import FLAG

CUT_ROUNDS, MOST_CUT = 3, 1500  # In each of so many rounds, so many of the commonest sentences lose a slot.
GAP_FILLER_COST = 6.0  # The merit that a sentence loses if it has another subject, or is a network's.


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
    read = SentenceReader(vocabulary, table, openings, pairs)
    texts, facts = [read(*pair) for pair in pairs], [_facts(alignment) for alignment, _ in pairs]
    joints, by_rule = read.joints, read.by_rule  # Of the references alone, so before it reads any other text.
    evidence = _evidence(pairs, texts, facts, vocabulary.hidden, table)
    judge, cutter = Judge(evidence, vocabulary, table, openings), Cutter(evidence, table, vocabulary.language.negations)

    def proposals(texts: Iterable[Sequence[Parts]], facts: Iterable[Sequence[Fact]], least: int) -> Counter[Proposal]:
        """Count the sentences that occur at `least` so often, once their needless words are cut."""
        given = Counter(
            Proposal(parts, judge.inherited(parts, row), at == 0)
            for sentences, row in zip(texts, facts, strict=True)
            for at, parts in enumerate(sentences)
            if BROKEN not in parts
        )
        counts = Counter[Proposal]()
        for proposal, count in given.items():
            if count >= least:
                counts[proposal._replace(parts=cutter.without_extras(proposal.parts))] += count
        return counts

    def proposals_of(others: Sequence[Pair], least: int) -> Counter[Proposal]:
        return proposals((read(*pair) for pair in others), (_facts(alignment) for alignment, _ in others), least)

    # The references' sentences, and what is left of them after cuts that other references support.
    found = latest = proposals(texts, facts, 1)
    for _ in range(CUT_ROUNDS):
        shorter = Counter[Proposal]()
        for proposal, count in latest.most_common(MOST_CUT):
            for parts in cutter.with_fewer_slots(proposal.parts):
                shorter[Proposal(parts, judge.inherited(parts, proposal.when), proposal.opens)] += count
        latest = Counter({proposal: count for proposal, count in shorter.items() if proposal not in found})
        found = found + latest
    commonest = [proposal for proposal, _ in found.most_common()]

    # Shorter forms by rules of grammar.
    clauses = proposals_of(shortened, SOUND)
    for proposal in commonest[:MOST_CUT]:
        clauses.update(shorter_by_rule(proposal, vocabulary.language.clause_words))
    judged = [*map(judge, commonest), *(judge(clause, is_by_rule=True) for clause in clauses if clause not in found)]
    patterns = list(dict.fromkeys(filter(None, judged)))

    # A network's sentences, and those with another subject, only fill the gaps.
    covered = {(frozenset(pattern.topics), pattern.opens) for pattern in patterns if not pattern.is_thin}
    written = proposals_of(proposed, 1)
    judged = [judge(new) for new in written if (frozenset(relations_of(new.parts)), new.opens) not in covered]
    if pronoun := _usual_pronoun(texts, vocabulary):
        more = dict.fromkeys(new for proposal in found + clauses for new in with_other_subject(proposal, pronoun))
        judged += [judge(new, is_by_rule=True) for new in more if new not in found]
    patterns += [
        filler.model_copy(update={"merits": (-GAP_FILLER_COST,)}) for filler in dict.fromkeys(judged) if filler
    ]

    supported = [(alignment, read.supported(alignment, text)) for alignment, text in pairs]
    return Patterns(
        patterns=with_preferences(patterns, texts, evidence, nodes),
        joints=joints,
        by_rule=by_rule,
        lowered=lowered_words(pairs),
        optional=optional_facts(supported, table, vocabulary.hidden, nodes),
    )


def _evidence(
    pairs: Sequence[Pair], texts: Texts, facts: Sequence[Sequence[Fact]], hidden: set[str], table: Table
) -> Evidence:
    """Index the references. A condition may test a closed column, a flag, a learnt condition or how a cell starts."""
    conditions, counts = table.conditions, Counter(fact for row in facts for fact in row)
    closed = {name for name, column in table.columns.items() if column.is_closed}

    def is_test(name: str, value: str) -> bool:
        is_common_start = value.startswith(STARTS) and counts[name, value] >= SOUND
        # A flag is also told by its value, as a run of an earlier format may not know its column as one.
        return name in closed or is_common_start or bool(regex.fullmatch(FLAG, value))

    tests = {fact for fact in counts if fact[0] in conditions or (fact[0] not in hidden and is_test(*fact))}
    categories = {name for name, column in table.columns.items() if column.kind == "category"} - conditions.keys()
    first_of = dict[object, int]()
    firsts = [first_of.setdefault(tuple(alignment.triples), at) for at, (alignment, _) in enumerate(pairs)]
    words = table.language.clause_words
    grammar = {",", *words.articles, *words.auxiliaries, *words.subject_pronouns}
    return Evidence(texts, facts, firsts, tests, categories, grammar)


def _usual_pronoun(texts: Texts, vocabulary: Vocabulary) -> str:
    """Return the pronoun that starts the references' later sentences, if they keep to one that has no gender."""
    language = vocabulary.language
    starts = (parts[0].key for sentences in texts for parts in sentences[1:])
    counts = Counter(word for word in starts if word in language.clause_words.subject_pronouns)
    usual = (word for word, count in counts.items() if count >= max(SOUND, STOCK * counts.total()))
    return next((word for word in usual if word not in language.gendered), "")


def _facts(alignment: Alignment) -> list[Fact]:
    """Return a row's facts, and the shapes of its cells."""
    facts, language = [triple[1:] for triple in alignment.triples], alignment.language
    shapes = [(name, shape) for name, cell in facts for shape in (PHRASE, SENTENCE) if has_shape(cell, shape, language)]
    return [*facts, *shapes, *((name, STARTS + word) for name, word in first_words(alignment).items())]

"""Which relations and values the training texts say, and whether they copy them."""

import html
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.slots import facts_of, mentioned_objects
from keras_dcnlg.analysis.alignment.words import STEM, Match, text_key
from keras_dcnlg.analysis.vocabulary import NEVER, SOMETIMES, USUALLY
from keras_dcnlg.values.cells import said_name
from keras_dcnlg.values.keys import FLAG, fact_key, relation_of

FEW_PAIRS = 200  # With fewer references than this, even a word seen once is needed.
COMMON_WORDS = 20  # So many of the commonest words, such as "is" and "of", stand in any domain.
# Shares of the inputs with a relation or a value, whose texts mention it.
HARDLY_EVER = 0.05  # Above 0, as a number can match a text by chance.
OFTEN = 0.4  # From this, a value that was not found may have been reworded, and not left out.
NEARLY_ALWAYS = 0.75
COMPLETE = 0.9  # Texts that mention this share of all objects set out to say everything.
PRIOR_TRIPLES = 3  # A relation's share is smoothed with so many triples at the overall share.
RECURRING = 8  # So many texts show that a value is left out, and not just hard to find.
REWORDED = 0.1  # A relation is reworded if this share of its mentions differ from the value.
UNLINKED = 0.05  # The share of inputs with unlinked facts from which a model learns to keep such facts apart.


def how_often_said(
    alignments: Sequence[Alignment], words: Mapping[str, Sequence[str]], left_out: Container[str] = ()
) -> tuple[dict[str, int], bool]:
    """Return how often texts say each relation, and whether a relation never seen should be said.

    Where a text lacks the object but has one of the relation's own `words`, or most of a long cell's, it has most
    likely reworded the object. The facts in `left_out` are not counted.
    """
    seen, said, hinted, worded = Counter[str](), Counter[str](), Counter[str](), set[str]()
    stems = {name: {word[:STEM].lower() for word in words[name] if len(word) >= STEM} for name in words}
    for alignment in alignments:
        mentioned, text = {mention.slot for mention in alignment.mentions}, alignment.text.lower()
        owners = Counter(stem for name in {triple.relation for triple in alignment.triples} for stem in stems[name])
        for slot, (_, relation, value) in zip(alignment.slots, alignment.triples, strict=True):
            if fact_key(slot, relation, value) in left_out:
                continue
            seen[relation] += 1
            if slot in mentioned:
                said[relation] += 1
                continue
            cell_words = regex.findall(rf"\pL{{{STEM},}}", value.lower()) if alignment.table else []
            is_retold = 2 * sum(word in text for word in cell_words) > len(cell_words) > 1
            hinted[relation] += is_retold or any(owners[stem] == 1 and stem in text for stem in stems[relation])
        worded.update(
            relation
            for mention, relation in mentioned_objects(alignment)
            if mention.match == Match.PARAPHRASE and alignment.column(relation).is_closed
        )
    overall = said.total() / seen.total()
    # A few texts teach no paraphrases of names, so fewer mentions are found in them.
    complete = NEARLY_ALWAYS if len(alignments) < FEW_PAIRS and alignments[0].table is None else COMPLETE

    def level(relation: str) -> int:
        rate = (said[relation] + PRIOR_TRIPLES * overall) / (seen[relation] + PRIOR_TRIPLES)
        is_hinted = rate + hinted[relation] / seen[relation] >= NEARLY_ALWAYS
        # Not every wording is learnt, so a value of a `worded` column that was not found is most often said too.
        if rate >= OFTEN and (overall >= complete or relation in worded or is_hinted):
            return USUALLY
        return NEVER if rate < min(HARDLY_EVER, overall / 2) else SOMETIMES

    return {relation: level(relation) for relation in seen}, overall >= NEARLY_ALWAYS


def reworded_relations(alignments: Sequence[Alignment]) -> list[str]:
    """Return the relations whose objects the texts often write in other words than the input's."""
    reworded: defaultdict[str, list[bool]] = defaultdict(list)
    for alignment in alignments:
        for mention, relation in mentioned_objects(alignment):
            said = html.unescape(alignment.written(mention))
            reworded[relation].append(said.casefold() != mention.value.casefold())
    return [relation for relation, flags in reworded.items() if sum(flags) >= REWORDED * len(flags)]


def habits_of_values(alignments: Sequence[Alignment]) -> tuple[list[str], list[str], list[str]]:
    """Return the facts that texts leave out, the facts that they never copy, and the columns that they never copy.

    A fact is left out if its value recurs and is never said, while the column's other values are. It may be a "no"
    that needs no words, or the column's own marker for "unknown", such as -999.
    """
    seen, said, copied = Counter[str](), Counter[str](), Counter[str]()
    columns = alignments[0].table.columns if alignments[0].table else {}
    for alignment in alignments:
        facts = {slot: fact for slot, fact in facts_of(alignment).items() if relation_of(fact) in columns}
        seen.update(facts.values())
        mentions = [mention for mention in alignment.mentions if mention.slot in facts]
        copies = [mention for mention in mentions if text_key(alignment.written(mention)) == text_key(mention.value)]
        said.update({facts[mention.slot] for mention in mentions})
        copied.update({facts[mention.slot] for mention in copies})

    def by_column(counts: Counter[str]) -> Counter[str]:
        totals: Counter[str] = Counter()
        for fact, count in counts.items():
            totals[relation_of(fact)] += count
        return totals

    all_seen, all_said, all_copied = by_column(seen), by_column(said), by_column(copied)
    left_out = [
        fact
        for fact, count in seen.items()
        if count >= RECURRING and said[fact] <= HARDLY_EVER * count
        if all_said[relation_of(fact)] >= max(RECURRING, OFTEN * (all_seen[relation_of(fact)] - count))
    ]
    uncopied = [
        fact
        for fact, count in said.items()
        if columns[relation_of(fact)].is_closed and copied[fact] <= HARDLY_EVER * count
    ]
    uncopied_columns = [
        name for name, count in all_said.items() if columns[name].is_closed and all_copied[name] <= HARDLY_EVER * count
    ]
    return left_out, uncopied, uncopied_columns


def plain_flag_sentences(alignments: Sequence[Alignment]) -> dict[str, tuple[str, str]]:
    """Return the language's plain sentences for a yes and a no, for each relation that has no other values."""
    triples = [triple for alignment in alignments for triple in alignment.triples]
    others = {relation for _, relation, value in triples if not regex.fullmatch(FLAG, value)}
    language, table = alignments[0].language, alignments[0].table
    texts = "\n".join(alignment.text for alignment in alignments)
    sentences = {
        relation: language.flag_sentences(said_name(relation, table), texts, table is None or table.has_subject)
        for relation in dict.fromkeys(triple.relation for triple in triples)
        if relation not in others
    }
    return {relation: both for relation, both in sentences.items() if both}


def have_unlinked_facts(alignments: Sequence[Alignment]) -> bool:
    """Return whether enough inputs fall into unlinked parts for a model to learn to keep those apart in one text."""

    def is_linked(alignment: Alignment) -> bool:
        parts: list[set[str]] = []
        for subject, _, value in alignment.triples:
            ends = {subject, value}
            joined = ends.union(*(part for part in parts if part & ends))
            parts = [*(part for part in parts if not part & ends), joined]
        return len(parts) == 1

    return sum(not is_linked(alignment) for alignment in alignments) >= UNLINKED * len(alignments)

"""Which relations the training texts say, and the frames in which any relation can be said by its own words.

A frame is the words around those of a relation. "The … of X is Y" suits dozens of relations, and so a new one too.
"X is in the … of Y" is as common, but suits only a few, such as `city` and `region`.
"""

import html
import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.slots import facts_of, mentioned_objects
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.alignment.words import Match, text_key
from keras_dcnlg.analysis.vocabulary import NEVER, SOMETIMES, USUALLY
from keras_dcnlg.analysis.wordings import closed_facts
from keras_dcnlg.values.keys import FLAG, fact_key, relation_of

FEW_PAIRS = 200  # With fewer references than this, even a word seen once is needed.
REWORDED = 0.1
SELF_WORDED_RELATIONS = 30
UNLINKED = 0.05  # Of the inputs.
HARDLY_EVER = 0.05  # A number can match a text by chance.
NEARLY_ALWAYS = 0.75
COMPLETE = 0.9  # Texts that mention this share of all objects set out to say everything.
OFTEN = 0.4  # There, an object that was not found is more often reworded than left out.
PRIOR_TRIPLES = 3
STEM = 4
RECURRING = 8  # So many texts show that a value is left out, and not just hard to find.
COMMON_WORDS = 20  # So many of the commonest, such as "is" and "of", stand in any domain.
SPREAD = 0.065  # A general frame is spread as if evenly over this share of the relations that are said in their words.
NUMBER = "number: "
PHRASE = "phrase"  # The frame of a relation such as `ownedBy`, which brings its own grammar.


def how_often_said(
    alignments: Sequence[Alignment], words: Mapping[str, Sequence[str]], unsaid: Container[str] = ()
) -> tuple[dict[str, int], bool]:
    """Return how often texts say each relation, and whether a relation never seen should be said.

    Where a text lacks the object but has one of the relation's own `words`, or most of a long cell's, it has most
    likely reworded the object. The facts that are `unsaid` count for nothing.
    """
    seen: Counter[str] = Counter()
    said: Counter[str] = Counter()
    hinted: Counter[str] = Counter()
    stems = {relation: {word[:STEM].lower() for word in own if len(word) >= STEM} for relation, own in words.items()}
    for alignment in alignments:
        mentioned = {mention.slot for mention in alignment.mentions}
        uses = Counter(
            stem for relation in {triple.relation for triple in alignment.triples} for stem in stems[relation]
        )
        for slot, (_, relation, value) in zip(alignment.slots, alignment.triples, strict=True):
            if fact_key(slot, relation, value) in unsaid:
                continue
            seen[relation] += 1
            said[relation] += slot in mentioned
            if slot not in mentioned:
                text, of_cell = alignment.text.lower(), regex.findall(rf"\pL{{{STEM},}}", value.lower())
                is_retold = bool(alignment.table and of_cell[1:]) and 2 * sum(one in text for one in of_cell) > len(
                    of_cell
                )
                hinted[relation] += is_retold or any(uses[stem] == 1 and stem in text for stem in stems[relation])
    worded = {
        relation
        for alignment in alignments
        for mention, relation in mentioned_objects(alignment)
        if mention.match == Match.PARAPHRASE and mention.slot in closed_facts(alignment)
    }
    overall = said.total() / seen.total()

    # From a few texts no other names of things are learnt, so fewer mentions are found.
    complete = NEARLY_ALWAYS if len(alignments) < FEW_PAIRS and alignments[0].table is None else COMPLETE

    def level(relation: str) -> int:
        rate = (said[relation] + PRIOR_TRIPLES * overall) / (seen[relation] + PRIOR_TRIPLES)
        # No list of wordings is whole, so a reworded value that was not found is more often said than left out.
        if rate >= OFTEN and (
            overall >= complete or relation in worded or rate + hinted[relation] / seen[relation] >= NEARLY_ALWAYS
        ):
            return USUALLY
        return NEVER if rate < min(HARDLY_EVER, overall / 2) else SOMETIMES

    return {relation: level(relation) for relation in seen}, overall >= NEARLY_ALWAYS


def reworded_relations(alignments: Sequence[Alignment]) -> list[str]:
    """Return the relations whose objects the texts often write in other words than the input's."""
    reworded: defaultdict[str, list[bool]] = defaultdict(list)
    for alignment in alignments:
        for mention, relation in mentioned_objects(alignment):
            said = html.unescape(alignment.text[mention.start : mention.end])
            reworded[relation].append(said.casefold() != mention.value.casefold())
    return [relation for relation, flags in reworded.items() if sum(flags) >= REWORDED * len(flags)]


def uses_relation_words(alignments: Sequence[Alignment], words: Mapping[str, Sequence[str]]) -> bool:
    """Return whether so many relations are said in their own `words` that a model can learn to say new ones so."""
    found: set[str] = set()
    for alignment in alignments:
        if relations := {triple.relation for triple in alignment.triples} - found:
            written = set(regex.findall(r"\w+", alignment.text.lower()))
            found.update(name for name in relations if written.issuperset(map(str.lower, words[name])))
        if len(found) >= SELF_WORDED_RELATIONS:
            return True
    return False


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
        own = [mention for mention in alignment.mentions if mention.slot in facts]
        said.update({facts[mention.slot] for mention in own})
        copied.update(
            {facts[one.slot] for one in own if text_key(alignment.text[one.start : one.end]) == text_key(one.value)}
        )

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
    closed = [
        name for name, count in all_said.items() if columns[name].is_closed and all_copied[name] <= HARDLY_EVER * count
    ]
    return left_out, uncopied, closed


def plain_flag_sentences(
    alignments: Sequence[Alignment], relation_words: Mapping[str, Sequence[str]]
) -> dict[str, tuple[str, str]]:
    """Return the sentences for a yes and a no, for each relation that has no other values, if the language has any."""
    triples = [triple for alignment in alignments for triple in alignment.triples]
    others = {relation for _, relation, value in triples if not regex.fullmatch(FLAG, value)}
    language, table = alignments[0].language, alignments[0].table
    texts = "\n".join(alignment.text for alignment in alignments)
    sentences = {
        relation: language.flag_sentences(relation_words[relation], texts, table is None or table.has_subject)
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
            parts = [one for one in parts if not one & ends] + [ends.union(*(one for one in parts if one & ends))]
        return len(parts) == 1

    return sum(not is_linked(alignment) for alignment in alignments) >= UNLINKED * len(alignments)


def general_frames(
    alignments: Sequence[Alignment],
    texts: Sequence[Sequence[Token]],
    relation_words: Mapping[str, Sequence[str]],
    words: Sequence[str],
) -> list[str]:
    """Return the frames that many relations share. `words` is the vocabulary, the commonest first."""
    uses = defaultdict[str, Counter[str]](Counter)
    for alignment, text in zip(alignments, texts, strict=True):
        for triple, frame in zip(alignment.triples, frames_of(alignment, text, relation_words, words), strict=True):
            if frame:
                uses[frame][triple.relation] += 1
    # Numbers have frames of their own, and far fewer relations.
    counts = {
        kind: len(set().union(*(own for frame, own in uses.items() if frame.startswith(NUMBER) == kind)))
        for kind in (False, True)
    }
    return sorted(
        frame
        for frame, own in uses.items()
        if frame == PHRASE or _spread(own) >= SPREAD * counts[frame.startswith(NUMBER)]
    )


def frames_of(
    alignment: Alignment, text: Sequence[Token], relation_words: Mapping[str, Sequence[str]], words: Sequence[str]
) -> Iterator[str]:
    """Yield each triple's frame; "" if its value's sentence has no word of its relation."""
    common = {word.lower() for word in words[:COMMON_WORDS]}
    places = {token.slot: at for at, token in reversed(list(enumerate(text)))}
    for (_, relation, value), slot in zip(alignment.triples, alignment.slots, strict=True):
        own = [word.lower() for word in relation_words[relation]]
        frame = _frame(text, places[slot], set(own) - common) if slot in places else ""
        is_number = not any(map(str.isalpha, value.partition(" ")[0]))
        yield frame and (PHRASE if own[-1] in common else NUMBER * is_number + frame)


def _spread(counts: Counter[str]) -> float:
    """Return the perplexity of the counts."""
    return math.exp(-sum(count / counts.total() * math.log(count / counts.total()) for count in counts.values()))


def _frame(text: Sequence[Token], place: int, own: Container[str]) -> str:
    """Return the two tokens before the `own` words nearest to `place`, the one after, and on which side `place` is."""
    sentence = {
        at: "<object>" if token.slot == text[place].slot else "<value>" if token.slot else token.text.lower()
        for at, token in enumerate(text)
        if token.sentence == text[place].sentence
    }
    if not (found := [at for at, word in sentence.items() if word in own]):
        return ""
    first = last = min(found, key=lambda at: abs(at - place))
    while first - 1 in found:
        first -= 1
    while last + 1 in found:
        last += 1
    around = (sentence.get(at, "<edge>") for at in (first - 2, first - 1, last + 1))
    return " ".join([*around, "before" if place < first else "after"])

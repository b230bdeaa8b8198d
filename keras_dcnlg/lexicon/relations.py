"""Which relations the training texts say, and how."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import regex

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.lexicon.vocabulary import NEVER, SOMETIMES, USUALLY

REWORDED = 0.1
SELF_WORDED_RELATIONS = 30
HARDLY_EVER = 0.05  # A number can match a text by chance.
NEARLY_ALWAYS = 0.75
COMPLETE = 0.9  # Texts that mention this share of all objects set out to say everything.
OFTEN = 0.4  # There, an object that was not found is more often reworded than left out.
PRIOR_TRIPLES = 3
STEM = 4


def how_often_said(alignments: Sequence[Alignment], words: Mapping[str, Sequence[str]]) -> tuple[dict[str, int], bool]:
    """Return how often texts say each relation, and whether a relation never seen should be said.

    Where a text lacks the object but has one of the relation's own `words`, it has most likely reworded the object.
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
        for slot, (_, relation, _) in zip(alignment.slots, alignment.triples, strict=True):
            seen[relation] += 1
            said[relation] += slot in mentioned
            if slot not in mentioned:
                hinted[relation] += any(uses[stem] == 1 and stem in alignment.text.lower() for stem in stems[relation])
    overall = said.total() / seen.total()

    def level(relation: str) -> int:
        rate = (said[relation] + PRIOR_TRIPLES * overall) / (seen[relation] + PRIOR_TRIPLES)
        if rate >= OFTEN and (overall >= COMPLETE or rate + hinted[relation] / seen[relation] >= NEARLY_ALWAYS):
            return USUALLY
        return NEVER if rate < min(HARDLY_EVER, overall / 2) else SOMETIMES

    return {relation: level(relation) for relation in seen}, overall >= NEARLY_ALWAYS


def reworded_relations(alignments: Sequence[Alignment]) -> list[str]:
    """Return the relations whose objects the texts often write in other words than the input's."""
    reworded: defaultdict[str, list[bool]] = defaultdict(list)
    for alignment in alignments:
        relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
        for mention in alignment.mentions:
            if mention.slot in relations:
                said = alignment.text[mention.start : mention.end]
                reworded[relations[mention.slot]].append(said.casefold() != mention.value.casefold())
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

"""Which fact a mention says, when several have the same value."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from keras_dcnlg.alignment.mentions import Alignment, Mention
from keras_dcnlg.rules.slots import OWN, SHARED, fact_key

CUE_REACH = 3
CUES_PER_RELATION = 20

Cues = Mapping[str, Mapping[str, float]]


def facts_of(alignment: Alignment) -> dict[str, str]:
    """Return, for each slot, the key under which its wordings are learnt."""
    facts = {SHARED + triple.subject: f"\n{triple.subject}" for triple in alignment.triples}
    for slot, (_, relation, value) in zip(alignment.slots, alignment.triples, strict=True):
        facts[slot] = fact_key(slot, relation, value)
    return facts


def mentioned_objects(alignment: Alignment) -> list[tuple[Mention, str]]:
    """Return each mention of an object, with that object's relation."""
    relations = {slot: triple.relation for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
    return [(mention, relations[mention.slot]) for mention in alignment.mentions if mention.slot in relations]


def learn_cues(alignments: Iterable[Alignment]) -> dict[str, dict[str, float]]:
    """Return how often each word stands near each relation's value, in texts that leave no doubt whose it is."""
    near: defaultdict[str, Counter[str]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    for alignment in alignments:
        owners = _owners(alignment)
        for mention in alignment.mentions:
            if len(owners.get(mention.value, ())) == 1:
                relation = alignment.triples[owners[mention.value][0]].relation
                near[relation].update(list(_neighbours(alignment.text, mention)))
                totals[relation] += 1
    return {
        relation: {
            word: round(count / (totals[relation] + 1), 3) for word, count in words.most_common(CUES_PER_RELATION)
        }
        for relation, words in near.items()
    }


def with_slots(alignment: Alignment, cues: Cues) -> Alignment:
    """Give each mention that has none its slot. In "high prices and a high rating", the nearby words tell
    which is which.
    """
    owners = _owners(alignment)
    slots = [mention.slot or SHARED + mention.value for mention in alignment.mentions]
    fits = []
    for place, mention in enumerate(alignment.mentions):
        rivals = [] if mention.slot else owners.get(mention.value, [])
        words = _neighbours(alignment.text, mention) if len(rivals) > 1 else {}
        subjects = {alignment.triples[index].subject for index in rivals}
        topic = next((other.value for other in reversed(alignment.mentions[:place]) if other.value in subjects), None)
        for index in rivals:
            subject, relation, _ = alignment.triples[index]
            fit = sum(cues.get(relation, {}).get(word, 0.0) / distance for word, distance in words.items())
            fits.append((-fit - (subject == topic), place, index))
    placed: set[int] = set()
    taken = {index for index, slot in enumerate(alignment.slots) if slot[0] == OWN and slot in slots}
    for sharing in (False, True):
        for _, place, index in sorted(fits):
            if place not in placed and (sharing or index not in taken):
                slots[place] = alignment.slots[index]
                placed.add(place)
                taken.add(index)
    mentions = [mention._replace(slot=slot) for mention, slot in zip(alignment.mentions, slots, strict=True)]
    return alignment._replace(mentions=mentions)


def _owners(alignment: Alignment) -> dict[str, list[int]]:
    """Return the triples that have each value in a slot of their own."""
    owners: dict[str, list[int]] = {}
    for index, (slot, triple) in enumerate(zip(alignment.slots, alignment.triples, strict=True)):
        if slot[0] == OWN:
            owners.setdefault(triple.object, []).append(index)
    return owners


def _neighbours(text: str, mention: Mention) -> dict[str, int]:
    """Return the words on either side, marked with that side, and their distances."""
    before = text[max(0, mention.start - 60) : mention.start].lower().split()[::-1][:CUE_REACH]
    after = text[mention.end : mention.end + 60].lower().split()[:CUE_REACH]
    sides = (("<", before), (">", after))
    return {side + word.strip(".,;"): distance for side, words in sides for distance, word in enumerate(words, 1)}

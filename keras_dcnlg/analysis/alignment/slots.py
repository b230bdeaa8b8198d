"""Which fact each mention says, and the mentions that are learnt paraphrases of a value."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import regex

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment, Mention
from keras_dcnlg.analysis.alignment.words import Match, Word, find_words, text_key
from keras_dcnlg.values.keys import OWN, SHARED, fact_key, value_of

CUE_REACH = 3
CUES_PER_RELATION = 20
Cues = Mapping[str, Mapping[str, float]]
MAX_WORDS = 5
_JOINING = regex.compile(r"\.|[\s\-'’/\p{Sc}]*")
Phrase = tuple[str, ...]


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


def with_paraphrases(alignment: Alignment, paraphrases: Mapping[str, Sequence[str]]) -> Alignment:
    """Add mentions for the paraphrases. One may take in a plain word: "low" is no rating in "low price range"."""
    wanted: dict[str, list[tuple[str, str]]] = {}
    for slot, fact in facts_of(alignment).items():
        for phrase in paraphrases.get(fact, ()):
            wanted.setdefault(text_key(phrase), []).append((slot, value_of(fact)))
    text, mentions = alignment.text, list(alignment.mentions)
    words = find_words(without_markup(text)) if wanted else []
    whole = "".join(word.key for word in words)
    keys = tuple(key for key in wanted if key in whole)
    openers = {word.key for word in words if any(key.startswith(word.key) for key in keys)}
    spans = [
        (stretched(text, words[start].start, words[start + len(phrase) - 1].end), key)
        for start, phrase in short_runs(text, words, openers)
        if (key := "".join(phrase)) in wanted
    ]
    for (start, end), key in sorted(spans, key=lambda span: span[0][0] - span[0][1]):
        said = {mention.slot for mention in mentions}
        slot, value = min(wanted[key], key=lambda meaning: meaning[0] in said)
        new = Mention(start, end, value, Match.PARAPHRASE, slot)
        inside = [other for other in mentions if other.overlaps(new)]
        if all(_gives_way(other, new) for other in inside):
            mentions = [*(other for other in mentions if other not in inside), new]
    return alignment._replace(mentions=sorted(mentions))


def short_runs(text: str, words: Sequence[Word], openers: set[str]) -> Iterator[tuple[int, Phrase]]:
    """Yield each short run of words that no punctuation parts, and where it starts."""
    for start, first in enumerate(words):
        if first.key not in openers or text[first.start - 1 : first.start] in ("'", "’"):
            continue
        phrase: Phrase = ()
        for place in range(start, min(start + MAX_WORDS, len(words))):
            if phrase and not is_joined(text, words, place):
                break
            phrase += (words[place].key,)
            yield start, phrase


def is_joined(text: str, words: Sequence[Word], place: int) -> bool:
    gap = text[words[place - 1].end : words[place].start]
    return gap == " " or bool(_JOINING.fullmatch(gap))


def stretched(text: str, start: int, end: int) -> tuple[int, int]:
    """Take in the sign of "£5" and the last stop of "U.S."."""
    sign = start > 0 and unicodedata.category(text[start - 1]) == "Sc"
    stop = text[end : end + 1] == "." == text[end - 2 : end - 1] and text[end - 1].isalpha()
    return start - sign, end + stop


def _gives_way(old: Mention, new: Mention) -> bool:
    is_inside = new.start <= old.start and old.end <= new.end and old[:2] != new[:2]
    return is_inside and old.slot[0] == OWN and old.match != Match.PARAPHRASE and old.value.isalpha()

"""Which fact each mention says, and the mentions that are learnt paraphrases of a value."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import regex

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment, Mention
from keras_dcnlg.analysis.alignment.words import Match, Word, find_words, text_key
from keras_dcnlg.values.keys import OWN, SHARED, fact_key, join_key, value_of

CUE_REACH = 3  # How many words on each side of a value may show which relation it belongs to.
CUES_PER_RELATION = 20
MAX_WORDS = 5  # In a paraphrase.
_JOINING = regex.compile(r"\.|[\s\-'’/\p{Sc}]*")


def facts_of(alignment: Alignment) -> dict[str, str]:
    """Return, for each slot, the key of its fact. Wordings are learnt under that key."""
    facts = {SHARED + triple.subject: join_key("", triple.subject) for triple in alignment.triples}
    for slot, (_, relation, value) in zip(alignment.slots, alignment.triples, strict=True):
        facts[slot] = fact_key(slot, relation, value)
    return facts


def mentioned_objects(alignment: Alignment) -> list[tuple[Mention, str]]:
    """Return each mention of an object, with that object's relation."""
    triples = alignment.triples_by_slot()
    return [(mention, triples[mention.slot].relation) for mention in alignment.mentions if mention.slot in triples]


def learn_cues(alignments: Iterable[Alignment]) -> dict[str, dict[str, float]]:
    """Return how often each word stands near each relation's value, in texts where only that relation has it."""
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


def with_slots(alignment: Alignment, cues: Mapping[str, Mapping[str, float]]) -> Alignment:
    """Give a slot to each mention that has none.

    Several triples may have one value. In "high prices and a high rating", the `cues` nearby tell which is which.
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
    for sharing in (False, True):  # Each triple gets one mention before any gets two.
        for _, place, index in sorted(fits):
            if place not in placed and (sharing or index not in taken):
                slots[place] = alignment.slots[index]
                placed.add(place)
                taken.add(index)
    mentions = [mention._replace(slot=slot) for mention, slot in zip(alignment.mentions, slots, strict=True)]
    return alignment._replace(mentions=mentions)


def _owners(alignment: Alignment) -> dict[str, list[int]]:
    """Return, by value, the indices of the triples that have it in a slot of their own."""
    owners: dict[str, list[int]] = {}
    for index, (slot, triple) in enumerate(zip(alignment.slots, alignment.triples, strict=True)):
        if slot[0] == OWN:
            owners.setdefault(triple.object, []).append(index)
    return owners


def _neighbours(text: str, mention: Mention) -> dict[str, int]:
    """Return the distance of each word near a mention. A word before it starts with "<", and one after with ">"."""
    before = text[max(0, mention.start - 60) : mention.start].lower().split()[::-1][:CUE_REACH]
    after = text[mention.end : mention.end + 60].lower().split()[:CUE_REACH]
    sides = (("<", before), (">", after))
    return {side + word.strip(".,;"): distance for side, words in sides for distance, word in enumerate(words, 1)}


def with_paraphrases(alignment: Alignment, paraphrases: Mapping[str, Sequence[str]]) -> Alignment:
    """Add a mention wherever the text has a paraphrase of one of its facts. Longer paraphrases come first."""
    wanted: dict[str, list[tuple[str, str]]] = {}
    for slot, fact in facts_of(alignment).items():
        for phrase in paraphrases.get(fact, ()):
            wanted.setdefault(text_key(phrase), []).append((slot, value_of(fact)))
    if not wanted:
        return alignment
    text, mentions = alignment.text, list(alignment.mentions)
    for (start, end), key in sorted(_spans_of(wanted, text), key=lambda span: span[0][0] - span[0][1]):
        said = {mention.slot for mention in mentions}
        slot, value = min(wanted[key], key=lambda meaning: meaning[0] in said)
        new = Mention(start, end, value, Match.PARAPHRASE, slot)
        inside = [other for other in mentions if other.overlaps(new)]
        if all(_gives_way(other, new) for other in inside):
            mentions = [*(other for other in mentions if other not in inside), new]
    return alignment._replace(mentions=sorted(mentions))


def _spans_of(keys: Iterable[str], text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the span and the key of each short run of words that has one of the keys, and no punctuation inside."""
    words = find_words(without_markup(text))
    whole = "".join(word.key for word in words)
    present = [key for key in keys if key in whole]
    for start, first in enumerate(words):
        if not any(key.startswith(first.key) for key in present) or text[first.start - 1 : first.start] in ("'", "’"):
            continue
        run = ""
        for place in range(start, min(start + MAX_WORDS, len(words))):
            if run and not is_joined(text, words, place):
                break
            run += words[place].key
            if run in present:
                yield stretched(text, first.start, words[place].end), run


def is_joined(text: str, words: Sequence[Word], place: int) -> bool:
    """Return whether the word at `place` can be in one phrase with the word before it."""
    gap = text[words[place - 1].end : words[place].start]
    return gap == " " or bool(_JOINING.fullmatch(gap))


def stretched(text: str, start: int, end: int) -> tuple[int, int]:
    """Return a span that also has the sign of "£5", or the last stop of "U.S."."""
    sign = start > 0 and unicodedata.category(text[start - 1]) == "Sc"
    stop = text[end : end + 1] == "." == text[end - 2 : end - 1] and text[end - 1].isalpha()
    return start - sign, end + stop


def _gives_way(old: Mention, new: Mention) -> bool:
    """Return whether a paraphrase replaces a one-word value inside it: "low" is no rating in "low price range"."""
    is_inside = new.start <= old.start and old.end <= new.end and old[:2] != new[:2]
    return is_inside and old.slot[0] == OWN and old.match != Match.PARAPHRASE and old.value.isalpha()

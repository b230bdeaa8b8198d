"""The frames in which any relation can be said by its own words.

A frame is the words around those of a relation. "The … of X is Y" suits dozens of relations, and so a new one too.
"X is in the … of Y" is as common, but suits only a few, such as `city` and `region`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.analysis.relations import COMMON_WORDS

SELF_WORDED_RELATIONS = 30  # From so many relations that are said in their own words, a model learns to do so.
SPREAD = 0.065  # A general frame is spread as if evenly over this share of those relations.
NUMBER = "number: "  # Starts a frame whose value is a number.
PHRASE = "phrase"  # The frame of a relation such as `ownedBy`, which brings its own grammar.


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
    # Numbers have frames of their relations, and far fewer relations.
    counts = {
        kind: len(set().union(*(relations for frame, relations in uses.items() if frame.startswith(NUMBER) == kind)))
        for kind in (False, True)
    }
    return sorted(
        frame
        for frame, relations in uses.items()
        if frame == PHRASE or _perplexity(relations) >= SPREAD * counts[frame.startswith(NUMBER)]
    )


def frames_of(
    alignment: Alignment, text: Sequence[Token], relation_words: Mapping[str, Sequence[str]], words: Sequence[str]
) -> Iterator[str]:
    """Yield each triple's frame; "" if its value's sentence has no word of its relation."""
    common = {word.lower() for word in words[:COMMON_WORDS]}
    places = {token.slot: at for at, token in reversed(list(enumerate(text)))}
    for (_, relation, value), slot in zip(alignment.triples, alignment.slots, strict=True):
        name = [word.lower() for word in relation_words[relation]]
        frame = _frame(text, places[slot], set(name) - common) if slot in places else ""
        is_number = not any(map(str.isalpha, value.partition(" ")[0]))
        yield frame and (PHRASE if name[-1] in common else NUMBER * is_number + frame)


def _perplexity(counts: Counter[str]) -> float:
    """Return how many equally common items would be as varied as these counts."""
    return math.exp(-sum(count / counts.total() * math.log(count / counts.total()) for count in counts.values()))


def _frame(text: Sequence[Token], place: int, name: Container[str]) -> str:
    """Return the frame around the words of a relation's `name` that are nearest to its value, which is at `place`.

    It has two tokens before them, one after, and the value's side. "The glaze of X is Y" gives "<edge> the of after".
    """
    sentence = {
        at: "<object>" if token.slot == text[place].slot else "<value>" if token.slot else token.text.lower()
        for at, token in enumerate(text)
        if token.sentence == text[place].sentence
    }
    if not (found := [at for at, word in sentence.items() if word in name]):
        return ""
    first = last = min(found, key=lambda at: abs(at - place))
    while first - 1 in found:
        first -= 1
    while last + 1 in found:
        last += 1
    around = (sentence.get(at, "<edge>") for at in (first - 2, first - 1, last + 1))
    return " ".join([*around, "before" if place < first else "after"])

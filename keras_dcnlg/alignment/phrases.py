"""Find the learnt paraphrases of an input's values in a text."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import regex

from keras_dcnlg.alignment.markup import without_markup
from keras_dcnlg.alignment.mentions import Alignment, Mention
from keras_dcnlg.alignment.slots import facts_of
from keras_dcnlg.alignment.variants import Match
from keras_dcnlg.alignment.words import Word, find_words, text_key
from keras_dcnlg.rules.slots import OWN, value_of

MAX_WORDS = 5
_JOINING = regex.compile(r"\.|[\s\-'’/\p{Sc}]*")

Phrase = tuple[str, ...]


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

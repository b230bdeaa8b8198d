"""Find where a row's references contradict its text: with another word or number, or two values swapped."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.patterns.learning.evidence import is_content
from keras_dcnlg.patterns.pattern import word_key
from keras_dcnlg.values.tokens import GLUE

LONGEST_LINK = 3  # The most tokens between two values whose order is compared, as in "A defeated B".


def contradicted_words(text: Sequence[Token], references: Sequence[Sequence[Token]]) -> str:
    """Return the first words of a text that a reference contradicts and none supports, or ""."""
    ours, theirs = _keys(text), [_keys(reference) for reference in references]
    words = {word for keys in theirs for word in keys}
    places = {place for keys in theirs for at, key in enumerate(keys) if is_content(key) for place in _places(keys, at)}
    for at in (at for at in range(1, len(ours) - 1) if ours[at] not in words):
        if ours[at].isdigit() or (is_content(ours[at]) and not places.isdisjoint(_places(ours, at))):
            return _words(text[max(at - 2, 0) : at + 1])
    links = {link for keys in theirs for _, link in _links(keys)}
    for start, link in _links(ours):
        if link not in links and (link[-1], *link[1:-1], link[0]) in links and any(map(is_content, link)):
            return _words(text[start - 1 : start - 1 + len(link)])
    return ""


def _keys(text: Sequence[Token]) -> list[str]:
    return ["", *(f"{{{token.slot}" if token.slot else word_key(token.text) for token in text), ""]


def _places(keys: Sequence[str], at: int) -> list[tuple[str, ...]]:
    """Return what marks a word's place: its two neighbours, and the three words after it."""
    return [(keys[at - 1], "", keys[at + 1]), *[("", *keys[at + 1 : at + 4])] * (at + 4 < len(keys))]


def _links(keys: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield each two values that stand near each other, with the words between them."""
    places = [at for at, key in enumerate(keys) if key.startswith("{")]
    return ((a, tuple(keys[a : b + 1])) for a, b in pairwise(places) if b - a <= LONGEST_LINK + 1)


def _words(tokens: Sequence[Token]) -> str:
    return " ".join(token.text.strip(GLUE) for token in tokens)

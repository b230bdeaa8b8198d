"""The parts of a reference that its input does not support, and that a model should not learn to write."""

from collections.abc import Sequence

from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.rules.tokens import GLUE

DIGRESSING = 0.5  # Of the sentences without a new value: the share that must have a rare word.
FEW_DIGRESSIONS = 0.25  # For each text. With fewer such sentences, they are more likely values that were not found.
_OPENING, _CLOSING = ("(", "[", "（"), (")", "]", "）")


def digresses(texts: Sequence[Sequence[Token]], words: Sequence[str]) -> bool:
    """Return whether the sentences that say no new value tell things of their own, and are not just stock phrases."""
    known = {word.lower() for word in words}
    idle = rare = 0
    for text in texts:
        sentences = _idle_sentences(text)
        idle += len(sentences)
        rare += len(sentences & {one.sentence for one in text if one.slot is None and one.text.lower() not in known})
    return rare > max(DIGRESSING * idle, FEW_DIGRESSIONS * len(texts))


def on_topic(text: Sequence[Token]) -> list[Token]:
    """Return the first sentence, and those that say a new value."""
    idle = _idle_sentences(text)
    return [token for token in text if token.sentence not in idle]


def tokens_to_learn(text: Sequence[Token], unsupported: Sequence[bool]) -> list[bool]:
    """Return which tokens to keep.

    A sentence goes if it says something unsupported and no new value. A bracket with something unsupported keeps only
    its values: from "(1901 - 4 May 1970)" a model would learn to fill the second place with whatever is at hand.
    """
    dropped = _idle_sentences(text) & {token.sentence for token, flag in zip(text, unsupported, strict=True) if flag}
    kept = [token.sentence not in dropped for token in text]
    start = None
    for place, token in enumerate(text):
        sign = token.text.strip(GLUE) if token.slot is None else ""
        if sign in _OPENING:
            start = place
        elif sign in _CLOSING and start is not None:
            if any(unsupported[start + 1 : place]):
                values = [at for at in range(start + 1, place) if text[at].slot is not None]
                # Several values would run together without the words between them.
                if len(values) < 2:
                    for at in range(start, place + 1):
                        kept[at] &= bool(values) and at in (start, *values, place)
            start = None
    return kept


def _idle_sentences(text: Sequence[Token]) -> set[int]:
    firsts = {token.slot: token.sentence for token in reversed(text) if token.slot is not None}
    return {token.sentence for token in text} - {0, *firsts.values()}

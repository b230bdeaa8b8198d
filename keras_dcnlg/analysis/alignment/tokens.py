"""Split a reference into tokens that remember their spacing, and into sentences."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.mentions import Mention
from keras_dcnlg.values.tokens import GLUE, SENTENCE_ENDS, TOKEN

_CLOSERS = "\"'”’)"


class Token(NamedTuple):
    """A word, a sign, or a whole mention of a value."""

    text: str
    slot: str | None = None  # What the token mentions, if it is a value.
    sentence: int = 0  # The number of its sentence.
    opens_sentence: bool = False


class _Span(NamedTuple):
    start: int
    end: int
    is_word: bool
    slot: str | None = None


def tokenise(text: str, mentions: Sequence[Mention] = (), is_spaced: bool = True) -> list[Token]:
    """Split a text into tokens, with each mention as one token.

    Other tokens carry `GLUE` where they touch a neighbour. In a language that is not `is_spaced`, none needs it.
    """
    spans = _spans(text, mentions)
    tokens: list[Token] = []
    sentence, opening = 0, True
    for index, span in enumerate(spans):
        piece = text[span.start : span.end]
        before = spans[index - 1] if index else None
        after = spans[index + 1] if index + 1 < len(spans) else None
        if span.slot is None and is_spaced:
            # Between a word and a sign, the sign holds the glue, so words keep a single form.
            if before and before.end == span.start and (before.is_word or not span.is_word):
                piece = GLUE + piece
            if after and after.start == span.end and after.is_word and not span.is_word:
                piece += GLUE
        # A closing tag after a full stop belongs to the sentence that has ended.
        closes_last = opening and sentence > 0 and text.startswith("</", span.start)
        tokens.append(Token(piece, span.slot, sentence - closes_last, opening and span.is_word))
        opening = opening and not span.is_word
        if _ends_sentence(text, span, after, tokens):
            if span.is_word:  # The full stop of "F.C." does double duty.
                tokens.append(Token(f"{GLUE}.", None, sentence))
            sentence, opening = sentence + 1, True
    return tokens


def plain_words(tokens: Iterable[Token]) -> Iterator[str]:
    """Yield, in lower case, the tokens that mention no value."""
    return (token.text.lower() for token in tokens if token.slot is None)


def cut_to_words(text: str, max_words: int) -> str:
    """Return the first whole sentences that fit in `max_words` words. If the first is too long, it is cut there."""
    words = list(regex.finditer(r"\S+", text))
    if len(words) <= max_words:
        return text
    limit = words[max_words - 1].end()
    ends = regex.finditer(rf"(?<!\b\p{{Lu}})[{SENTENCE_ENDS}][{_CLOSERS}]*(?=\s)", text[: limit + 1])
    return text[: max((end.end() for end in ends), default=limit)]


def _spans(text: str, mentions: Sequence[Mention]) -> list[_Span]:
    spans: list[_Span] = []
    position = 0
    for mention in (*mentions, None):
        gap = TOKEN.finditer(text, position, mention.start if mention else len(text))
        spans += [_Span(found.start(), found.end(), found["word"] is not None) for found in gap]
        if mention:
            spans.append(_Span(mention.start, mention.end, True, mention.slot))
            position = mention.end
    return spans


def _ends_sentence(text: str, span: _Span, after: _Span | None, tokens: Sequence[Token]) -> bool:
    last = text[span.end - 1]
    if last not in SENTENCE_ENDS:
        return False
    if after is None:
        return not span.is_word or last == "."
    if span.is_word:
        return last == "." and after.slot is None and text[after.start].isupper()
    is_initial = len(tokens) > 1 and len(tokens[-2].text) == 1 and tokens[-2].text.isupper() and not tokens[-2].slot
    return not is_initial and text[after.start] not in f"{SENTENCE_ENDS},;" and not text[span.end].isdigit()

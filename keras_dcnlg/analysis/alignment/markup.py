"""References that are HTML: their tags and entities are tokens, and no part of any value."""

import html
from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from keras_dcnlg.values.tokens import ENTITY, GLUE, TAG

_TAG = regex.compile(TAG)
_ENTITY = regex.compile(ENTITY)
MARKED_UP = 0.3  # If this share of the texts have a tag, all count as HTML.


def are_html(texts: Sequence[str]) -> bool:
    """Return whether so many texts have tags that values must be escaped."""
    return sum(bool(_TAG.search(text)) for text in texts) >= MARKED_UP * len(texts) > 0


def without_markup(text: str) -> str:
    """Return a text of the same length, with spaces for its tags, and each entity as its character."""
    text = _TAG.sub(lambda tag: " " * len(tag[0]), text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0])[:1].ljust(len(entity[0])), text)


def end_of_entity(text: str, end: int) -> int:
    """Return `end`, or the end of the entity whose first character stands just before it."""
    return entity.end() if (entity := _ENTITY.match(text, end - 1)) else end


def tag_balance(tokens: Iterable[str]) -> dict[str, int]:
    """Return, for each tag that is opened and closed unequally often, the difference."""
    balance: Counter[str] = Counter()
    for token in tokens:
        if tag := _TAG.fullmatch(token.strip(GLUE)):
            balance[tag[1].lower()] += -1 if tag[0].startswith("</") else 1
    return {name: count for name, count in balance.items() if count}

"""The spellings under which a text may mention a value."""

from enum import IntEnum
from functools import lru_cache

import regex

from keras_dcnlg.alignment.words import PLAIN_SEPARATORS, text_key
from keras_dcnlg.language.base import Language
from keras_dcnlg.rules.dates import date_spellings


class Match(IntEnum):
    """How a mention was found, surest first."""

    WHOLE = 0
    SHORTENED = 1
    FUZZY = 2
    INITIALS = 3
    LAST_WORD = 4
    PARAPHRASE = 5


@lru_cache(maxsize=100_000)
def variants(value: str, language: Language) -> dict[str, Match]:
    """Return the key of each spelling of `value`, with the kind of match it makes."""
    if spelt := date_spellings(value, language):
        return {text_key(text, language.separators): Match.WHOLE for text in spelt.values()}
    plain = value.strip('"').replace("_", " ")
    bare = regex.sub(r"\s*\([^()]*\)$", "", plain)
    is_place = ",_" in value or (bare.istitle() and bare.count(",") == 1)  # As against a list, whose head is not all.
    head = bare.partition(", ")[0] if is_place else bare
    is_quantity = regex.fullmatch(r"[-+]?[\d.,]+", bare)
    spellings = [(plain, Match.WHOLE), (bare, Match.SHORTENED if is_quantity else Match.WHOLE)]
    article, _, rest = bare.partition(" ")
    spellings += [
        (head, Match.SHORTENED),
        (rest if article.lower() in language.definite_articles else bare, Match.SHORTENED),
    ]
    words = head.split()
    if len(words) > 1 and head[0].isupper():
        if "_" in value and words[-1].islower():  # A title's class word, as in "Greek_language".
            spellings.append((" ".join(words[:-1]), Match.SHORTENED))
        if len(initials := [word[0] for word in words if word[0].isupper()]) > 1:
            spellings.append(("".join(initials), Match.INITIALS))
        if words[-1].istitle() and len(words[-1]) > 2:
            spellings.append((words[-1], Match.LAST_WORD))
    # A number in the data may be plain, or typed as the language writes it.
    return {
        key: match
        for text, match in sorted(spellings, key=lambda pair: -pair[1])
        for separators in (PLAIN_SEPARATORS, language.separators)
        if (key := text_key(text, separators))
    }

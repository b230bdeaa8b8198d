"""Undo a language's contractions before a value, so that a model learns one word and a rule picks its form."""

from collections.abc import Sequence

import regex

from keras_dcnlg.alignment.mentions import Mention
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.language.base import Language
from keras_dcnlg.rules.tokens import GLUE


def uncontracted(tokens: list[Token], mentions: Sequence[Mention], language: Language) -> list[Token]:
    """Return the tokens with "à" for the "au" of "au Havre", and "de" for the "d'" of "d'Avignon"."""
    rules, values, kept = [one for one in language.contractions if one.written], iter(mentions), list[Token]()
    for token in tokens if rules else ():
        value = next(values).value if token.slot is not None else ""
        for rule in (rule for rule in rules if value and regex.fullmatch(rule.pattern, value)):
            size = 1 + rule.written.endswith("'")
            before = "".join(one.text.strip(GLUE) for one in kept[-size:] if one.slot is None)
            if before.lower().replace("’", "'") == rule.written:
                kept[-size:] = [kept[-size]._replace(text=rule.words[0])]
                break
        kept.append(token)
    return kept if rules else tokens

"""Keep pronouns such as "he" and "she" out of the training texts, unless the input gives a gender."""

from collections.abc import Sequence

import regex

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.tokens import Token
from keras_dcnlg.rules.gender import allowed_pronouns
from keras_dcnlg.rules.slots import SHARED
from keras_dcnlg.rules.tokens import GLUE


def without_guessed_gender(tokens: Sequence[Token], alignment: Alignment) -> list[Token]:
    """Turn each such pronoun into a second, short mention of the subject that it stands for."""
    language = alignment.language
    places = [at for at, token in enumerate(tokens) if token.slot is None and token.text.lower() in language.gendered]
    if not places or allowed_pronouns(alignment.triples, language):
        return list(tokens)
    subjects = {SHARED + triple.subject: triple.subject for triple in alignment.triples}
    owners = {slot: SHARED + triple.subject for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
    result = list(tokens)
    for place in reversed(places):
        earlier = [token.slot for token in tokens[:place] if token.slot in subjects]
        # What the text goes on to say shows whom it speaks of.
        owner = next((owners[token.slot] for token in tokens[place:] if token.slot in owners), None)
        slot = owner if owner in earlier else next(iter(earlier), None)
        pronoun, following = tokens[place], tokens[place + 1].text if place + 1 < len(tokens) else ""
        suffix = language.name_suffix(pronoun.text.lower(), following)
        if slot is None or suffix is None:
            continue
        name = regex.sub(r"[_ ]\(.*\)$", "", subjects[slot]).replace("_", " ").rpartition(" ")[2]
        result[place] = pronoun._replace(text=name, slot=slot)
        if suffix:
            result.insert(place + 1, Token(GLUE + suffix, None, pronoun.sentence))
    return result

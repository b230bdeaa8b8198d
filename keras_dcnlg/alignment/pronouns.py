"""Keep "he" and "she" out of the training texts, unless the input gives a gender. English only."""

from collections.abc import Sequence

import regex

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.slots import SHARED
from keras_dcnlg.alignment.tokens import GLUE, Token
from keras_dcnlg.data import Triple

# Patterns that both `regex` and TensorFlow's RE2 read alike. A gender is a value, or a short one under its relation.
GENDER_RELATION = r"(?i)(.*[ _/#])?(gender|sex|pronouns?)"
GENDERS = {
    ("he", "him", "his", "himself"): (r'(?i)"?male"?', r'(?i)"?(m|man|boy|masculine|he(/.*)?)"?'),
    ("she", "her", "hers", "herself"): (r'(?i)"?female"?', r'(?i)"?(f|w|woman|girl|feminine|she(/.*)?)"?'),
}
GENDERED = frozenset(word for words in GENDERS for word in words)
_REPLACED = ("he", "she", "him", "his", "her")


def without_guessed_gender(tokens: Sequence[Token], alignment: Alignment) -> list[Token]:
    """Turn each such pronoun into a second, short mention of the subject that it stands for."""
    places = [place for place, token in enumerate(tokens) if token.slot is None and token.text.lower() in _REPLACED]
    if not places or any(map(_gives_gender, alignment.triples)):
        return list(tokens)
    subjects = {SHARED + triple.subject: triple.subject for triple in alignment.triples}
    owners = {slot: SHARED + triple.subject for slot, triple in zip(alignment.slots, alignment.triples, strict=True)}
    result = list(tokens)
    for place in reversed(places):
        earlier = [token.slot for token in tokens[:place] if token.slot in subjects]
        # What the text goes on to say shows whom it speaks of.
        owner = next((owners[token.slot] for token in tokens[place:] if token.slot in owners), None)
        slot = owner if owner in earlier else next(iter(earlier), None)
        if slot is None:
            continue
        pronoun, following = tokens[place], tokens[place + 1].text if place + 1 < len(tokens) else ""
        name = regex.sub(r"[_ ]\(.*\)$", "", subjects[slot]).replace("_", " ").rpartition(" ")[2]
        result[place] = pronoun._replace(text=name, slot=slot)
        if pronoun.text.lower() == "his" or (pronoun.text.lower() == "her" and following[:1].isalpha()):
            result.insert(place + 1, Token(f"{GLUE}'s", None, pronoun.sentence))
    return result


def _gives_gender(triple: Triple) -> bool:
    asked = regex.fullmatch(GENDER_RELATION, triple.relation)
    return any(
        regex.fullmatch(plain, triple.object) or (asked and regex.fullmatch(short, triple.object))
        for plain, short in GENDERS.values()
    )

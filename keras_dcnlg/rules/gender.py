"""Which gendered pronouns an input allows."""

from collections.abc import Sequence

import regex

from keras_dcnlg.language.base import Gender, Language


def allowed_pronouns(triples: Sequence[tuple[str, str, str]], language: Language) -> list[str]:
    """Return the pronouns of each gender that some triple gives."""

    def gives(gender: Gender, relation: str, value: str) -> bool:
        is_asked = regex.fullmatch(language.gender_relation, relation)
        return bool(regex.fullmatch(gender.value, value) or (is_asked and regex.fullmatch(gender.short_value, value)))

    given = [gender for gender in language.genders if any(gives(gender, *triple[1:]) for triple in triples)]
    return [word for gender in given for word in gender.pronouns]

"""French."""

import re

from keras_dcnlg.language.base import Contraction, Language

# No word is elided before an h: no rule tells a mute h from that of "de Hollande", and "de" is never wrong.
_VOWEL = r"(?s)()(?i:[aeiouàâäéèêëîïôöùûüœæ]).*"
_MONTHS = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"


class French(Language):
    """Adds elisions and contractions before a value, "1er" for a first, regular singulars, and months."""

    code = "fr"
    fallback_sentence = "{subject}, {relation} : {value}."
    fallback_without_subject = "{relation} : {value}."
    yes_words, no_words = ("oui", "o", "vrai"), ("non", "faux")
    contractions = (
        Contraction(("à",), r"(?s)([Ll]e ).+", "au"),
        Contraction(("à",), r"(?s)([Ll]es ).+", "aux"),
        Contraction(("de",), r"(?s)([Ll]e ).+", "du"),
        Contraction(("de",), r"(?s)([Ll]es ).+", "des"),
        Contraction(("de",), _VOWEL, "d'"),
        Contraction(("que",), _VOWEL, "qu'"),
    )
    negations = ("pas", "jamais", "ni")
    fact_words = frozenset(_MONTHS.split())
    most_capitals = 0.8
    definite_articles = ("le", "les")
    other_date_styles = ("{ordinal} {month} {year}",)

    def ordinal(self, day: int) -> str:
        return "1er" if day == 1 else str(day)

    def ordinal_ending(self, number: int) -> str:
        return "er" if number == 1 else "e"

    def singular(self, plural: str) -> str:
        return re.sub(r"(?<=..[^s])s$|(?<=eau|.eu)x$", "", plural)

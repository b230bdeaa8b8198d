"""German."""

from keras_dcnlg.language.base import Language

_NUMBERS = (
    "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf "
    "dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig "
    "dreißig vierzig fünfzig sechzig siebzig achtzig neunzig"
)
_NUMBER_WORDS = dict(zip(_NUMBERS.split(), [*range(21), *range(30, 100, 10)], strict=True))
_MONTHS = "januar februar märz april mai juni juli august september oktober november dezember"


class German(Language):
    """Adds number words and months as words that state a fact. A capital does not tell, as every noun has one.

    It has no `genders`, since "er" and "sie" follow a noun's gender as well as a person's.
    """

    code = "de"
    yes_words, no_words = ("ja", "j", "wahr"), ("nein", "falsch")
    negations = ("nicht", "nie", "kein", "keine")
    number_words = _NUMBER_WORDS
    fact_words = frozenset({*_MONTHS.split(), *_NUMBER_WORDS} - {"eins"})
    definite_articles = ("der", "die", "das")
    other_date_styles = ("{day}. {mon} {year}",)

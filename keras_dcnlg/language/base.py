"""The neutral language, and finding the class for a tag."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple

import babel
from babel import dates, numbers

from keras_dcnlg.errors import InputError

UNDETERMINED = "und"
ISO_STYLE = "{year}-{mm}-{dd}"
NUMERIC_STYLES = ("{dd}/{mm}/{year}", "{mm}/{dd}/{year}", "{dd}.{mm}.{year}")
# The fields of a date's style, each with the CLDR's name for it.
STYLE_FIELDS = {"year": "yyyy", "m": "M", "mm": "MM", "mon": "MMM", "month": "MMMM", "day": "d", "dd": "dd"}
STYLE_FIELDS["ordinal"] = "do"  # This one is not the CLDR's.
_CLASSES: dict[str, type["Language"]] = {}


class Agreement(NamedTuple):
    """A word that must suit the value after it: any of `words` becomes `written` if the value matches `pattern`."""

    words: tuple[str, ...]
    pattern: str
    written: str  # A `{}` in it stands for the word.
    then: str = ""  # If given, a pattern that the piece after the value must match.
    after: str = ""  # If given, a pattern that the piece before the word must match.


class Contraction(NamedTuple):
    """A word that merges with the value after it: any of `words` becomes `written` if the value matches `pattern`.

    The pattern's first group is dropped from the value's start: "à" and "Le Havre" become "au Havre". No space follows
    an apostrophe. Training undoes each contraction, so a model learns only the first of the `words`.
    """

    words: tuple[str, ...]
    pattern: str
    written: str


class Predicate(NamedTuple):
    """A `sentence` for a triple whose relation's words match `relation`."""

    relation: str
    sentence: str
    # If given, the sentence serves only a new relation whose value matches this. `{relation}` is then the first group.
    value: str = ""


class Gender(NamedTuple):
    """Pronouns that a text may use only if its input gives their gender."""

    pronouns: tuple[str, ...]
    value: str  # A pattern for a value that gives the gender under any relation.
    short_value: str  # A pattern for a value, such as "f", that does so only under `Language.gender_relation`.


class ClauseWords(NamedTuple):
    """The words by which a sentence is cut into clauses, for shortened rows. With none, sentences stay whole."""

    articles: tuple[str, ...] = ()
    indefinite_articles: tuple[str, ...] = ()
    subject_pronouns: tuple[str, ...] = ()
    conjunctions: tuple[str, ...] = ()  # The first also ends a list.
    relative_pronouns: tuple[str, ...] = ()
    prepositions: tuple[str, ...] = ()
    other_openers: tuple[str, ...] = ()  # More words that start a clause and are no verb.
    other_prepositions: tuple[str, ...] = ()  # Those that may also belong to a verb, as "to" does.
    auxiliaries: tuple[str, ...] = ()  # Verbs by which a sentence's subject is told from the rest.

    @property
    def words(self) -> frozenset[str]:
        """The words of every class."""
        return frozenset[str]().union(*self)


class Language:
    """Neutral rules, which change no word of any text. Numbers and dates are spelt as Babel says for the tag.

    A subclass that sets `code` serves every tag that starts with it, as soon as it is defined. Patterns must read
    alike in Python's `regex` and in TensorFlow's RE2.

    Args:
        tag: A language tag, such as `"de"` or `"pt-BR"`.

    Attributes:
        code: The language's code, such as `"de"`.
        fallback_sentence: The sentence for a fact that a text lacks, with `{subject}`, `{relation}` and `{value}`.
        fallback_without_subject: The same for a row that has no subject.
        predicates: For triples, sentences to use in place of `fallback_sentence`. The first that fits is used.
        turned_round: A pattern for a text that says a new relation backwards, as in "is the `RELATION` of `VALUE`".
        opposites: Pairs of words of which one denies the other, in lower case.
        yes_words, no_words: More spellings of a flag's cell, in lower case.
        agreements: Rules for the word before a value. The first that fits is applied.
        contractions: Rules for a word that merges with the value after it, or is not needed before it.
        redundant_endings: By a word's ending such as "'s", a pattern for the values that have it already.
        negations: Words that deny what follows them, in lower case.
        other_scales: More sets of words for large numbers than Babel has, each with its power of ten.
        number_words: The value of each word for a number.
        fact_words: Lower-case words that state a fact, and so need the input's licence.
        most_capitals: A capital marks a name only while at most this share of the texts' other words has one.
        definite_articles: The articles that a text may drop from the start of a name.
        genders: The pronouns that need a gender in the input.
        gender_relation: A pattern for the relations that give a gender.
        clause_words: How sentences are cut into clauses.
        other_date_styles: More spellings of a date that are recognised, but never written.
    """

    code: ClassVar[str] = ""
    fallback_sentence = "{subject}, {relation}: {value}."
    fallback_without_subject = "{relation}: {value}."
    predicates: tuple[Predicate, ...] = ()
    turned_round = ""
    opposites: tuple[tuple[str, str], ...] = ()
    yes_words: tuple[str, ...] = ()
    no_words: tuple[str, ...] = ()
    agreements: tuple[Agreement, ...] = ()
    contractions: tuple[Contraction, ...] = ()
    redundant_endings: ClassVar[Mapping[str, str]] = {}
    negations: tuple[str, ...] = ()
    other_scales: tuple[Mapping[str, int], ...] = ()
    number_words: ClassVar[Mapping[str, int]] = {}
    fact_words: frozenset[str] = frozenset()
    most_capitals = 0.2
    definite_articles: tuple[str, ...] = ()
    genders: tuple[Gender, ...] = ()
    gender_relation = ""
    clause_words = ClauseWords()
    other_date_styles: tuple[str, ...] = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # A user's class wins over a built-in one, which may be imported after it.
        if (code := vars(cls).get("code")) and not (code in _CLASSES and cls.__module__.startswith(f"{__package__}.")):
            _CLASSES[code] = cls

    def __init__(self, tag: str = UNDETERMINED) -> None:
        self.tag = tag

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Language) and (type(self), self.tag) == (type(other), other.tag)

    def __hash__(self) -> int:
        return hash(self.tag)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.tag,)  # Without Babel's data, which is large.

    @cached_property
    def locale(self) -> babel.Locale:
        """Babel's data for the tag, or its root locale if it has none."""
        return _locale(self.tag) or babel.Locale("root")

    @property
    def name(self) -> str:
        """The language's name in English."""
        return (self.locale.language != "root" and self.locale.english_name) or self.tag

    @cached_property
    def space(self) -> str:
        """What stands between two words: nothing, in Chinese and Japanese."""
        likely = babel.core.get_global("likely_subtags").get(self.locale.language, "")
        return "" if any(script in likely for script in ("_Hans", "_Hant", "_Jpan")) else " "

    @cached_property
    def separators(self) -> tuple[str, str]:
        """The sign between groups of digits, and the decimal sign."""
        return numbers.get_group_symbol(self.locale), numbers.get_decimal_symbol(self.locale)

    @cached_property
    def list_joints(self) -> tuple[str, str, str]:
        """What stands between two items of a list, before the last of many, and in a pair; with any spaces."""
        patterns = self.locale.list_patterns["standard"]
        middle, last, pair = (patterns[key].partition("{0}")[2].partition("{1}")[0] for key in ("middle", "end", "2"))
        return middle, last, pair

    @cached_property
    def gendered(self) -> frozenset[str]:
        """The pronouns of all `genders`."""
        return frozenset(word for gender in self.genders for word in gender.pronouns)

    @cached_property
    def date_styles(self) -> tuple[str, ...]:
        """The ways to write a triple's date, such as `{day} {month} {year}`. The first is the default.

        The other fields are `{dd}`, `{ordinal}`, `{m}`, `{mm}` and `{mon}`, which give 02, 2nd, 5, 05 and May.
        """
        local = (_date_style(self.locale.date_formats[width].pattern) for width in ("long", "medium", "short"))
        return tuple(dict.fromkeys([ISO_STYLE, *filter(None, local), *NUMERIC_STYLES]))

    def month(self, number: int, short: bool = False) -> str:
        """Return a month's name as it stands in a date."""
        return str(self.locale.months["format"]["abbreviated" if short else "wide"][number])

    def ordinal(self, day: int) -> str:
        """Return a day of the month as an ordinal number."""
        return str(day)

    def ordinal_ending(self, number: int) -> str:
        """Return the letters that make any number an ordinal, such as "rd" for 23; "" if the language has none."""
        return ""

    def singular(self, plural: str) -> str:
        """Return a counted noun as it stands after 1. This is used where no training text shows that."""
        return plural

    def plain_sentences(self, words: Sequence[str]) -> tuple[str, str]:
        """Return `fallback_sentence` and `fallback_without_subject` as they suit a column with these words."""
        return self.fallback_sentence, self.fallback_without_subject

    def flag_sentences(self, words: Sequence[str], texts: str, has_subject: bool) -> tuple[str, str] | None:
        """Return the plain sentences for a flag's yes and its no, or `None` to use `fallback_sentence`.

        `words` are those of the flag's name, and `texts` is a sample of the training texts. Each sentence ends in a
        full stop, and has `{subject}` in it if the rows have one.
        """
        return None

    def name_suffix(self, pronoun: str, following: str) -> str | None:
        """Return what a name takes when it replaces this gendered pronoun, or `None` to keep the pronoun."""
        return None


def get_language(tag: str) -> Language:
    """Return the language for a tag; a neutral one if no class serves it. Raises `InputError` for an unknown tag."""
    _import_modules()
    tag = tag.replace("_", "-")
    kind = _CLASSES.get(tag.partition("-")[0].lower())
    if kind is None and tag != UNDETERMINED and _locale(tag) is None:
        raise InputError(
            f"--language {tag}: no such language. Give a tag such as en, de or pt-BR, or {UNDETERMINED} for no "
            "language's rules. A `Language` class of your own must be imported first."
        )
    return _instance(kind or Language, tag)  # type: ignore[arg-type]


@cache  # Each holds Babel's data, which is slow to look up.
def _instance(kind: type[Language], tag: str) -> Language:
    return kind(tag)


@cache
def _import_modules() -> None:
    package = importlib.import_module(str(__package__))
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{__package__}.{module.name}")


@cache
def _locale(tag: str) -> babel.Locale | None:
    with suppress(ValueError, babel.UnknownLocaleError):
        return None if tag == UNDETERMINED else babel.Locale.parse(tag, sep="-")
    return None


def _date_style(pattern: str) -> str:
    """Turn a CLDR pattern into a style; "" if it has a field that styles lack, such as an era."""
    style, fields = "", {letters: field for field, letters in STYLE_FIELDS.items()} | {"y": "year", "yy": "year"}
    for kind, token in dates.tokenize_pattern(pattern):
        if kind == "chars":
            style += str(token)
        elif field := fields.get(token[0] * int(token[1])):
            style += f"{{{field}}}"
        else:
            return ""
    return style

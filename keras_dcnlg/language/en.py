"""English."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import ClassVar

from keras_dcnlg.language.base import (
    ISO_STYLE,
    NUMERIC_STYLES,
    Agreement,
    ClauseWords,
    Contraction,
    Gender,
    Language,
    Predicate,
)

_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve "
    "thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty "
    "thirty forty fifty sixty seventy eighty ninety"
)
NUMBER_WORDS = dict(zip(_NUMBERS.split(), [*range(21), *range(30, 100, 10)], strict=True))
_SEVERAL = "|".join(word for word in NUMBER_WORDS if word != "one")
_MONTHS_BUT_MAY = "january february march april june july august september october november december"
_TAKES_A = r"(?s)((?i:uni[^nm]|us[eua]|ut[aei]|ur[aiou]|uk|eu|one\b|ouija)|U([A-Z.]|\b)).*"
_TAKES_AN = (
    r"(?s)((?i:[aeiouàáâäéèêíóöü]|hour|hon[eo]|heir)|[FHLMNRSX][A-Z]{0,2}\b|\p{Sc}?(8|1[18]([^\d]|$))|1[18]\d\d(s|$)).*"
)
_TAKES_THE = r"United .*|.*(Republic|Islands|Territor.*|lands|ines|amas|ives|elles|moros)"
_MONTH = r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_WHOLE_DATE = rf"(\d\d?(st|nd|rd|th)?( of)? {_MONTH}|{_MONTH} \d\d?(st|nd|rd|th)?),? \d{{4}}|\d{{4}}-\d\d-\d\d"
_PHRASE_END = r"[.,;]?|and|but|where|which|in|by"  # In "the Latvia team", the article is not the country's.
_PREPOSITIONS = ("for", "in", "on", "at", "by", "from", "with", "of", "to")
_PREPOSITION = "|".join(_PREPOSITIONS)
_SINGULAR = r"\pL*([^sd ]|[^e ]d|eed|[isu]s)"  # Neither a plural nor a participle.
_QUANTITY = r"[-+−]?\d[\d.,]*( \p{Ll}.*)?"
_POLES = (  # Each pair of words is one of `opposites`.
    "above below over under before after north south east west northeast southwest northwest southeast left right "
    "first last maximum minimum highest lowest largest smallest earliest latest previous next inner outer upper lower"
)
# For the sentences of flags.
_MODALS = {"can": "cannot", "will": "will not", "must": "need not"}
_VERBS = "accept allow contain deliver include need offer provide require run sell serve ship support take use work"
_FLAG_PREPOSITIONS = ("at", "by", "for", "from", "in", "near", "on", "to", "under")
_PARTICIPLE = r".{2,}[^e]ed|.*(available|possible|welcome)"
_ADJECTIVE = rf"{_PARTICIPLE}|.{{3,}}([ai]ble|ful|less|ive|ous|ic|ant)|.*(proof|free|friendly|ready|safe|only)"
_UNCOUNTED = r".*(ing|ion|ness|ance|ware|[^s]s|access|support|fi)"


class English(Language):
    """Adds articles, prepositions of dates, singulars, gendered pronouns, number words, and the cutting of clauses."""

    code = "en"
    fallback_sentence = "The {relation} of {subject} is {value}."
    fallback_without_subject = "The {relation} is {value}."
    predicates = (
        Predicate(rf"((is|are|was|were|has|have) .+|\pL+[^su]s ({_PREPOSITION}))", "{subject} {relation} {value}."),
        Predicate(rf"(.+ ({_PREPOSITION}))", "{subject} is {relation} {value}."),
        Predicate(r"number of (\pL+s)", "{subject} has {value} {relation}.", r"[2-9]|\d[\d,]+"),
        Predicate(rf"((\pL+ )?{_SINGULAR})", "{subject} has a {relation} of {value}.", _QUANTITY),
    )
    turned_round = "(is|was|are|were|as) (an?|the)( RELATION)+ (of|for|to)( the)? VALUE"
    opposites = tuple(zip(_POLES.split()[::2], _POLES.split()[1::2], strict=True))
    # A cell such as "for dredging" or "To provide spares" brings its own preposition. "For Sale" may be a title.
    contractions = tuple(
        Contraction((word,), rf"(?s)()(({_PREPOSITION}) |{word.title()} \p{{Ll}}).+", "") for word in _PREPOSITIONS
    )
    redundant_endings: ClassVar[Mapping[str, str]] = dict.fromkeys(("'s", "’s"), r"(?s).*(['’]s|s['’])")
    negations = ("not", "never", "t", "neither", "nor")  # The "t" is that of "isn't".
    other_scales = ({"k": 3, "m": 6, "bn": 9, "tn": 12},)
    number_words = NUMBER_WORDS
    fact_words = frozenset({*_MONTHS_BUT_MAY.split(), *NUMBER_WORDS} - {"one"})
    most_capitals = 0.8  # Terse reports with many names pass a half. Only Title Case and ALL CAPS pass this.
    definite_articles = ("the",)
    genders = (
        Gender(("he", "him", "his", "himself"), r'(?i)"?male"?', r'(?i)"?(m|man|boy|masculine|he(/.*)?)"?'),
        Gender(("she", "her", "hers", "herself"), r'(?i)"?female"?', r'(?i)"?(f|w|woman|girl|feminine|she(/.*)?)"?'),
    )
    gender_relation = r"(?i)(.*[ _/#])?(gender|sex|pronouns?)"
    clause_words = ClauseWords(
        articles=("the", "a", "an"),
        indefinite_articles=("a", "an"),
        subject_pronouns=("it", "he", "she", "they"),
        conjunctions=("and", "but"),
        relative_pronouns=("that", "which", "who"),
        prepositions=("at", "by", "from", "in", "on", "with"),
        other_openers=("its", "his", "her", "their", "there", "you", "we"),
        other_prepositions=("to", "for"),
        auxiliaries=("is", "are", "was", "were", "has", "have", "had", "will", "can"),
    )
    date_styles = (
        ISO_STYLE,
        "{month} {day}, {year}",
        "{day} {month} {year}",
        "{month} {ordinal}, {year}",
        "{ordinal} {month} {year}",
        "{ordinal} of {month} {year}",
        *NUMERIC_STYLES,
    )
    other_date_styles = (
        "{mon} {day} {year}",
        "{day} {mon} {year}",
        "{mon} {ordinal} {year}",
        "{ordinal} {mon} {year}",
        "{ordinal} of {mon} {year}",
        "{day} of {month} {year}",
        "{month} the {ordinal} {year}",
        "{ordinal} of {month} in {year}",
    )

    @cached_property
    def agreements(self) -> tuple[Agreement, ...]:  # type: ignore[override]
        countries = [name for code, name in self.locale.territories.items() if code.isalpha() and name.isascii()]
        with_the, without = (
            "|".join(re.escape(name) for name in countries if bool(re.fullmatch(_TAKES_THE, name)) == takes)
            for takes in (True, False)
        )
        return (
            Agreement(("a", "an", "the"), r"(?s)[Tt]he .*", ""),
            Agreement(("the",), without, "", _PHRASE_END),
            Agreement(("in", "from", "of", "to"), with_the, "{} the", _PHRASE_END),
            Agreement(("in",), _WHOLE_DATE, "on"),
            Agreement(("on",), rf"({_MONTH} )?(1\d|20)\d\d", "in", _PHRASE_END),
            Agreement(("are",), "1|one", "is", after="[Tt]here"),
            Agreement(("is",), rf"[02-9]|\d[\d.,]*\d|{_SEVERAL}", "are", r"\pL+s", "[Tt]here"),
            Agreement(("a", "an"), _TAKES_A, "a"),
            Agreement(("a", "an"), _TAKES_AN, "an"),
            Agreement(("an",), r"(?s).+", "a"),
        )

    def singular(self, plural: str) -> str:
        irregular = {"people": "person", "children": "child", "feet": "foot", "men": "man", "women": "woman"}
        regular = re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|(?<=..[^isu])s$", "", re.sub(r"(?<=[^aeiou])ies$", "y", plural))
        return irregular.get(plural, regular)

    def ordinal(self, day: int) -> str:
        return f"{day}{self.ordinal_ending(day)}"

    def ordinal_ending(self, number: int) -> str:
        return {"one": "st", "two": "nd", "few": "rd"}.get(self.locale.ordinal_form(number), "th")

    def plain_sentences(self, words: Sequence[str]) -> tuple[str, str]:
        before = takewhile(lambda word: word not in (*_PREPOSITIONS, "per") and not word.startswith(("(", "[")), words)
        head = ["", *filter(str.isalpha, before)][-1]
        is_plural = self.singular(head) != head and head not in ("series", "species", "news", "lens", "gas")
        verb, (named, nameless) = " are " if is_plural else " is ", super().plain_sentences(words)
        return named.replace(" is ", verb), nameless.replace(" is ", verb)

    def flag_sentences(self, words: Sequence[str], texts: str, has_subject: bool) -> tuple[str, str] | None:
        words = [_usual_spelling(word, texts) for word in words]
        last, thing = words[-1].lower(), " ".join(words[:-1])
        phrases = _verb_phrases(words, texts)
        is_passive = thing and re.fullmatch(_PARTICIPLE, last) and not _follows("is|are|not", " ".join(words), texts)
        if is_passive and not phrases:
            lead = f"For {{subject}}, {thing}" if has_subject else thing[0].upper() + thing[1:]  # "Pets are allowed."
            verb = "are" if re.fullmatch(r".*([^su]s|children|people)", thing) else "is"
            return f"{lead} {verb} {last}.", f"{lead} {verb} not {last}."
        subject, (yes, no) = "{subject}" if has_subject else "It", phrases or _being_or_having(words, texts)
        return f"{subject} {yes}.", f"{subject} {no}."

    def name_suffix(self, pronoun: str, following: str) -> str | None:
        if pronoun == "his" or (pronoun == "her" and following[:1].isalpha()):
            return "'s"
        return "" if pronoun in ("he", "she", "him", "her") else None


def _verb_phrases(words: Sequence[str], texts: str) -> tuple[str, str] | None:
    """Return the yes and the no of a flag whose name starts with a verb, such as "accepts cards"."""
    first, rest = words[0].lower(), " ".join(words[1:])
    if not rest:
        return None
    if first in ("is", "was"):
        return f"{first} {_as_a_kind(rest, texts)}", f"{first} not {_as_a_kind(rest, texts)}"
    if first in _MODALS:
        return f"{first} {rest}", f"{_MODALS[first]} {rest}"
    if first == "has" and (words[1].lower() == "been" or re.fullmatch(_PARTICIPLE, rest)):
        return f"has {rest}", f"has not {rest}"
    if first in ("has", "have", "with"):
        return _having(rest, texts)
    if first.endswith("s") and first[:-1] in _VERBS.split():
        return f"{first} {rest}", f"does not {first[:-1]} {rest}"
    return None


def _being_or_having(words: Sequence[str], texts: str) -> tuple[str, str]:
    """Return the yes and the no of a flag whose name has no verb: "is waterproof", but "has a pool"."""
    name = " ".join(words)
    is_quality = (
        any(word.lower() in _FLAG_PREPOSITIONS for word in words[:2])
        or re.fullmatch(_ADJECTIVE, words[-1].lower())
        or _follows("is|are", name, texts) > _follows("has|have|with|an?", name, texts)
    )
    return (f"is {name}", f"is not {name}") if is_quality else _having(name, texts)


def _having(thing: str, texts: str) -> tuple[str, str]:
    bare, counted = (_follows(words, thing, texts, r"(?=[.,]| and\b)") for words in ("has|have|with", "an?"))
    is_bare = bare > counted if bare + counted else re.fullmatch(_UNCOUNTED, thing.lower())
    return f"has {thing if is_bare else _with_article(thing)}", f"has no {thing}"


def _as_a_kind(kind: str, texts: str) -> str:
    """Return what follows "is": "a sequel" where the texts have the article, but "vegan"."""
    is_noun = _follows("an?", kind, texts, r"(?=[.,]| (and|of|to)\b)") > _follows("is|are|not", kind, texts)
    return _with_article(kind) if is_noun else kind


def _with_article(noun: str) -> str:
    return f"{'an' if re.match('(?i)[aeio]|u[^ns]', noun) else 'a'} {noun}"


def _follows(before: str, phrase: str, texts: str, then: str = r"\b") -> int:
    """Return how often the texts have the phrase after one of the words `before`."""
    spelt = "[ -]".join(map(re.escape, phrase.split()))
    return len(re.findall(rf"(?i)\b(?:{before}) {spelt}{then}", texts))


def _usual_spelling(word: str, texts: str) -> str:
    """Return the word in the case that it has inside the texts' sentences."""
    spellings = Counter(re.findall(rf"(?i)(?<=[\w,] ){re.escape(word)}\b", texts))
    return spellings.most_common(1)[0][0] if spellings else word

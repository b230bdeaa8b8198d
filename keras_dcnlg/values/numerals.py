"""A language's words for numbers, scales, units and weekdays, from the Unicode CLDR."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import regex
from babel import Locale
from babel.numbers import get_currency_name

from keras_dcnlg.compat import unit_names
from keras_dcnlg.language.base import Language

WORDS_BELOW = 101  # Larger numbers are hardly ever written in words.
ORDINALS_BELOW = 200  # The endings of larger ordinals repeat those of 100 to 199.


class Scale(NamedTuple):
    """A word such as "million", which stands for `10 ** power`."""

    power: int
    singular: str
    plural: str

    def spaced_like(self, word: str) -> "Scale":
        """Return it with the space, if any, that `word` starts with: " million", but "m"."""
        space = word.removesuffix(word.lstrip())
        return Scale(self.power, space + self.singular, space + self.plural)


@cache
def number_words(language: Language, is_ordinal: bool = False) -> list[str]:
    """Return the word for each number from 0, or nothing if the language's are not known."""
    from unicode_rbnf import FormatPurpose, RbnfEngine

    purpose = FormatPurpose.ORDINAL if is_ordinal else FormatPurpose.CARDINAL
    with suppress(ValueError):
        engine = RbnfEngine.for_language(language.locale.language)
        spelt = (engine.format_number(number, purpose).text_by_ruleset for number in range(WORDS_BELOW))
        # The rule set with the shortest name is the plain one, and not one for a gender or a case.
        return [by_rules[min(by_rules, key=lambda name: ("numbering" not in name, len(name)))] for by_rules in spelt]
    return []


@cache
def ordinal_endings(language: Language) -> list[str]:
    """Return what follows the digits of each ordinal number from 0, such as "rd" for 23."""
    return [language.ordinal_ending(number) for number in range(ORDINALS_BELOW)]


@cache
def scale_families(language: Language) -> list[tuple[Scale, ...]]:
    """Return the sets of scale words that a text may use: the long ones, the short ones, and those of India."""
    locales = [language.locale]
    with suppress(Exception):  # Babel has two kinds of error for a locale that it lacks.
        locales.append(Locale.parse(f"{language.locale.language}_IN"))
    families = [_scales(locale.compact_decimal_formats[width]) for locale in locales for width in ("long", "short")]
    families += [tuple(Scale(power, word, word) for word, power in powers.items()) for powers in language.other_scales]
    return [family for family in dict.fromkeys(families) if family]


def _scales(patterns: Mapping[str, Mapping[str, object]]) -> tuple[Scale, ...]:
    def word(count: str, size: str) -> str:
        found = regex.fullmatch(r"0\s?(\S+)", getattr(patterns.get(count, {}).get(size), "pattern", ""))
        return found[1].replace("'", "") if found and not found[1].startswith("0") else ""

    sizes = sorted(patterns.get("other", ()), key=len)
    return tuple(
        Scale(len(size) - 1, word("one", size) or plural, plural) for size in sizes if (plural := word("other", size))
    )


@cache
def singular_pattern(language: Language) -> str:
    """Return a pattern for the numbers after which a noun is singular: 1, and in French all below 2."""
    return r"[01]([.,][0-9]+)?" if language.locale.plural_form(Decimal("1.5")) == "one" else "1"


@cache
def one_pattern(language: Language) -> str:
    """Return a pattern for the numbers of `singular_pattern` as texts write them: also with a minus, or as a word."""
    return "|".join([f"[-−]?{singular_pattern(language)}", *(f"(?i:{word})" for word in number_words(language)[1:2])])


@cache
def count_pattern(language: Language) -> str:
    """Return a pattern for any number in digits, or in one word."""
    return "|".join([r"[-−]?\d([\d.,\p{Zs}]*\d)?", *(word for word in number_words(language) if word.isalpha())])


@cache
def units_by_name(language: Language) -> dict[str, str]:
    """Return, by each of its names in lower case, the id of a unit or a currency, such as `length-foot` or `EUR`."""
    locale, relatives = language.locale, [language.locale]
    with suppress(Exception):  # For "metres" beside "meters".
        relatives.append(Locale.parse(f"{locale.language}_001"))
    names = [(code, get_currency_name(code, count, locale)) for code in map(str, locale.currencies) for count in (1, 2)]
    names += [pair for relative in relatives for pair in unit_names(relative)]
    return {name.lower(): unit for unit, name in names if len(name) > 1}


@cache
def weekdays(language: Language) -> list[str]:
    """Return the names of the days from Monday."""
    return [str(language.locale.days["format"]["wide"][day]) for day in range(7)]

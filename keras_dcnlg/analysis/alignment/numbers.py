"""The numbers that a text writes, in digits or in words, each with the way in which it is written."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.numerals import Scale, number_words, ordinal_endings, scale_families, units_by_name
from keras_dcnlg.values.tokens import LETTER, UNSPACED

_BEFORE = regex.compile(rf"(?r)(?V1)({LETTER}+|\d+|\S)\s*$")
_AFTER = regex.compile(rf"(?V1)\s*({LETTER}+|\d+|\S)")
_REACH = 40  # How many characters beside a number are read.
_LONGEST_UNIT = 3  # In words.
_SURE_SCALE = 3  # In letters. A shorter word for a scale, such as "m", may also be a unit.


class WrittenNumber(NamedTuple):
    """`text[start:end]` writes `size`, or its negative. The other fields are as in `NumberFormat`."""

    start: int
    end: int
    size: Decimal
    step: Decimal  # What its last digit stands for.
    is_negative: bool = False
    prefix: str = ""
    suffix: str = ""
    group: str = ""
    is_indian: bool = False
    point: str = ""
    decimals: int = 0
    scale: Scale | None = None
    is_word: bool = False
    is_ordinal: bool = False

    @property
    def digits(self) -> int:
        """How many digits it has, from its first that is not 0."""
        return len(str(int(self.size / self.step)))

    @property
    def has_other_uses(self) -> bool:
        """Whether it is a word such as "one" or "second", which often counts nothing."""
        return self.is_word and (self.size == 1 or self.is_ordinal)

    @property
    def coarse_step(self) -> Decimal:
        """What its last digit stands for if zeros at its end come from rounding, as they may in "about 2,900"."""
        zeros = self.digits - len(str(int(self.size / self.step)).rstrip("0"))
        return self.step.scaleb(zeros if zeros > 1 and not self.decimals else 0)


@lru_cache(10_000)
def find_numbers(text: str, language: Language) -> list[WrittenNumber]:
    """Return a text's numbers in order. "5m" is there twice: as five million and as five."""
    in_digits = [number for found in _pattern(language).finditer(text) for number in _readings(found, language)]
    words, pattern = _words(language)
    in_words = [
        WrittenNumber(found.start(), found.end(), Decimal(number), Decimal(1), is_word=True, is_ordinal=is_ordinal)
        for found in pattern.finditer(text)
        for number, is_ordinal in [words[found[0].lower()]]
    ]
    return sorted(in_digits + in_words, key=lambda number: (number.start, -number.end))


def context_of(text: str, start: int, end: int) -> tuple[str, str]:
    """Return the word or sign before a span, after "<", and the one after it, after ">". Any digits count as 0."""
    before, after = _BEFORE.search(text[max(start - _REACH, 0) : start]), _AFTER.match(text, end)
    first, second = ("" if not word else "0" if word[1].isdigit() else word[1].lower() for word in (before, after))
    return f"<{first}", f">{second}"


def measure_after(text: str, end: int, language: Language) -> str:
    """Return the id of the unit or the currency that a text names right after a number, or ""."""
    words = regex.findall(r"[^\s.,;:!?()]+", regex.split(r"[.,;:!?()](?:\s|$)", text[end : end + _REACH])[0].lower())
    names = (" ".join(words[:size]) for size in range(_LONGEST_UNIT, 0, -1))
    grammar, units = language.clause_words.words, units_by_name(language)
    return next((units[name] for name in names if name in units and name not in grammar), "")


def _readings(found: regex.Match[str], language: Language) -> Iterator[WrittenNumber]:
    """Yield the one or two numbers that a match of `_pattern` may mean."""
    fraction, groups = found["fraction"] or "", regex.findall(r"(\D)(\d+)", found["whole"])
    plain = WrittenNumber(
        found.start(),
        found.end("number"),
        Decimal(f"{''.join(filter(str.isdecimal, found['whole']))}.{fraction}"),
        Decimal(1).scaleb(-len(fraction)),
        is_negative=bool(found["sign"]),
        prefix=found["prefix"] or "",
        group=groups[0][0] if groups else "",
        is_indian=any(len(digits) == 2 for _, digits in groups),
        point=found["point"] or "",
        decimals=len(fraction),
        is_ordinal=bool(found["ending"]),
    )
    whole = plain._replace(end=found.end(), suffix=found["suffix"] or "")
    if not (word := found["scale"]):
        yield whole
        return
    scale = next(scale for family in scale_families(language) for scale in family if word.strip() in scale[1:])
    space = word[: len(word) - len(word.lstrip())]
    scale = Scale(scale.power, space + scale.singular, space + scale.plural)
    yield whole._replace(size=plain.size.scaleb(scale.power), step=plain.step.scaleb(scale.power), scale=scale)
    if len(word.strip()) < _SURE_SCALE and word.isascii():
        yield plain


@cache
def _pattern(language: Language) -> regex.Pattern[str]:
    """Return a pattern for a number in digits, with any sign, currency, ordinal ending, scale and percent sign."""
    group, decimal = language.separators
    between = r"\p{Zs}" if group.isspace() else regex.escape(group)
    point = f"[{regex.escape(decimal)}{'' if group == '.' else '.'}]"
    scales = {word for family in scale_families(language) for scale in family for word in scale[1:]}
    any_scale, any_ending = (
        "|".join(map(regex.escape, sorted(words, key=len, reverse=True))) or "(?!)"
        for words in (scales, set(ordinal_endings(language)) - {""})
    )
    return regex.compile(
        rf"(?V1)(?<![\p{{Latin}}\d]|\d[.,])(?:(?<![^\s(])(?P<sign>[-−]))?(?P<prefix>\p{{Lu}}{{0,3}}\p{{Sc}} ?)?"
        rf"(?P<sign>(?<=\p{{Sc}})[-−])?(?P<number>(?P<whole>[1-9][0-9]{{0,2}}(?:{between}[0-9]{{2,3}})*{between}[0-9]{{3}}"
        rf"(?![0-9])|[0-9]{{1,30}}+)(?:(?P<point>{point}|\.)(?P<fraction>[0-9]{{1,30}}+)(?![.,]\d))?)"
        rf"(?:(?P<ending>{any_ending})(?!{LETTER})|(?P<scale>\p{{Zs}}?(?:{any_scale}))(?!{LETTER}))?"
        rf"(?P<suffix>\p{{Zs}}?[\p{{Sc}}%‰](?!\d))?"
    )


@cache
def _words(language: Language) -> tuple[dict[str, tuple[int, bool]], regex.Pattern[str]]:
    """Return each number word's value and whether it is an ordinal, and a pattern for them all."""
    words = {
        word.lower(): (number, is_ordinal)
        for is_ordinal in (True, False)
        for number, word in enumerate(number_words(language, is_ordinal))
        if not regex.search(f"[{UNSPACED}]", word)  # Such a character is part of many other words.
    }
    any_word = "|".join(map(regex.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return words, regex.compile(rf"(?i)(?<!\pL)(?:{any_word})(?!\pL)")

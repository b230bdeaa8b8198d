"""How a number is written, and the format strings that say so, such as `$#,##0.00` or `0.0[ million| billion]`."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple
from unicodedata import category

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.numerals import (
    ORDINALS_BELOW,
    WORDS_BELOW,
    Scale,
    number_words,
    ordinal_endings,
    scale_families,
    singular_pattern,
)
from keras_dcnlg.values.quantities import ARITHMETIC, DIGITS, Quantity

MOST_PLACES = 18  # A number with more digits before its point, or more zeros after it, is not written.
_EXACT = Context(prec=100, rounding=ROUND_HALF_UP)
_AFFIX = r'(?:"[^"]*"|[^"#0-9@?*\[\],;])*'
_FORMAT = re.compile(
    rf"(?P<options>(?:\[[^\]]*\])*)(?P<prefix>{_AFFIX})(?:#(?P<group>[^\w#])(?P<indian>##(?P=group))?##)?0"
    rf"(?:(?P<point>[.,])(?=[0#*?])(?P<zeros>0*)(?P<more>#*|\*|\?))?(?:\[(?P<scales>[^\]]+)\])?(?P<suffix>{_AFFIX})"
)
_OPTION = re.compile(r"x(?P<factor>\d+(?:\.\d+)?)|(?P<digits>[1-9]) digits?|words<(?P<words>\d+)|unsigned|ordinal")
PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?"  # With a leading zero, digits are a code.
EXACT_NUMBER = r"-?[0-9.]{1,16}"  # A longer one may have more digits than a `Quantity` keeps.
MOST_DECIMALS = 2  # The most to which a learnt `NumberStyle` pads a number.


class NumberFormat(NamedTuple):
    """A way to write numbers. The default writes every digit that a number has, and no more."""

    prefix: str = ""
    suffix: str = ""
    group: str = ""  # The sign between groups of digits.
    is_indian: bool = False  # Whether the groups are as in 12,34,567.
    point: str = "."
    least_decimals: int = 0
    most_decimals: int | None = None  # The rest is rounded, with halves away from zero.
    keeps_zeros: bool = False  # Whether 1.10 keeps the zero that it was given with.
    digits: int = 0  # If above 0, it is rounded to so many significant digits.
    factor: Decimal = Decimal(1)  # The number is multiplied by it first: 100 for a percentage.
    scales: tuple[Scale, ...] = ()  # Their words start with any space that stands before them.
    is_unsigned: bool = False  # Whether the minus is dropped, since a word such as "fell" says it.
    words_below: int = 0  # Whole numbers below this are written in words.
    is_ordinal: bool = False

    @property
    def rounds(self) -> bool:
        return self.most_decimals is not None or self.digits > 0

    @property
    def is_percent(self) -> bool:
        """Whether it writes a fraction in percent."""
        return "%" in self.prefix + self.suffix and self.factor % 100 == 0

    @property
    def has_cents(self) -> bool:
        """Whether a fraction gets at least two digits, as it does in a sum of money that is not rounded or scaled."""
        return any(category(sign) == "Sc" for sign in self.prefix + self.suffix) and not (self.rounds or self.scales)

    def write(self, quantity: Quantity, language: Language) -> str | None:
        """Return the number in this format, or `None` if it cannot take it, as an ordinal cannot take 2.5."""
        factor = self.factor / 100 if self.is_percent and quantity.unit == "%" else self.factor
        number = ARITHMETIC.multiply(quantity.number, factor)
        if self.digits and number:
            number = _rounded(number, number.adjusted() + 1 - self.digits)
        if self.most_decimals is not None:
            number = _rounded(number, self._scale_of(number).power - self.most_decimals)
        scale, sign = self._scale_of(number), "-" * (number < 0 and not self.is_unsigned)
        whole, _, fraction = f"{abs(number.scaleb(-scale.power, _EXACT)).normalize(_EXACT):f}".partition(".")
        is_count = not (sign or fraction or scale.power)
        if (number and abs(number.adjusted()) >= MOST_PLACES) or (self.is_ordinal and not is_count):
            return None
        if is_count and int(whole) < self.words_below:
            return self.prefix + number_words(language, self.is_ordinal)[int(whole)] + self.suffix
        if self.is_ordinal:
            ending = ordinal_endings(language)[int(whole) if int(whole) < ORDINALS_BELOW else 100 + int(whole) % 100]
            return self.prefix + self._grouped(whole) + ending + self.suffix
        least = self.least_decimals if scale.power or not self.scales else 0  # "1.0 billion" is padded, "450,000" not.
        least = quantity.decimals if self.keeps_zeros else least
        fraction = fraction.ljust(max(least, 2 * bool(fraction and self.has_cents)), "0")
        text = self._grouped(whole) + (self.point + fraction if fraction else "")
        word = scale.singular if re.fullmatch(singular_pattern(language), text) else scale.plural
        return sign + self.prefix + text + word + self.suffix

    def _scale_of(self, number: Decimal) -> Scale:
        reached = (scale for scale in self.scales if number and scale.power <= number.adjusted())
        return max(reached, default=Scale(0, "", ""))

    def _grouped(self, whole: str) -> str:
        places = r"(?<=\d)(?=(\d\d)*\d{3}$)" if self.is_indian else r"(?<=\d)(?=(\d{3})+$)"
        return re.sub(places, self.group, whole)

    def __str__(self) -> str:
        """Return the string that `parse_number_format` reads as this format."""
        factor = self.factor / 100 if self.is_percent else self.factor
        options = [f"x{factor.normalize():f}"] * (factor != 1) + [f"{self.digits} digits"] * bool(self.digits)
        options += ["unsigned"] * self.is_unsigned + ["ordinal"] * self.is_ordinal
        options += [f"words<{self.words_below}"] * bool(self.words_below)
        more = "*" if self.most_decimals is None else "#" * (self.most_decimals - self.least_decimals)
        decimals = "?" if self.keeps_zeros else "0" * self.least_decimals + more
        groups = "#" + f"{self.group}##" * (1 + self.is_indian) if self.group else ""
        scales = f"[{'|'.join(scale.plural for scale in self.scales)}]" * bool(self.scales)
        plain = r"[^\w\"#@?*\[\],;.]*" if self.is_percent else r"[^\w\"#@?*\[\],;.%]*"
        prefix, suffix = (affix if re.fullmatch(plain, affix) else f'"{affix}"' for affix in (self.prefix, self.suffix))
        number = groups + "0" + (self.point + decimals) * bool(decimals)
        return "".join(f"[{option}]" for option in options) + prefix + number + scales + suffix


@lru_cache(1000)
def parse_number_format(text: str, language: Language) -> NumberFormat:
    """Return the format that a string stands for. Raises `ValueError` for one that cannot be honoured."""
    if not (found := _FORMAT.fullmatch(text)) or (found["point"] and found["point"] == found["group"]):
        raise ValueError('should be like "0", "$#,##0.00", "0.#%" or "0.0[ million| billion]"')
    least, more = len(found["zeros"] or ""), found["more"] or ""
    if least + len(more) > DIGITS:
        raise ValueError(f"has over {DIGITS} decimals, which no number keeps")
    format = NumberFormat(
        prefix=found["prefix"].replace('"', ""),
        suffix=found["suffix"].replace('"', ""),
        group=found["group"] or "",
        is_indian=bool(found["indian"]),
        point=found["point"] or ("," if found["group"] == "." else "."),
        least_decimals=least,
        most_decimals=None if more in ("*", "?") else least + len(more),
        keeps_zeros=more == "?",
        factor=Decimal(100 if "%" in re.sub('"[^"]*"', "", found["prefix"] + found["suffix"]) else 1),
        scales=tuple(sorted(_scale(word, language) for word in found["scales"].split("|"))) if found["scales"] else (),
    )
    for option in re.findall(r"\[([^\]]*)\]", found["options"]):
        format = _with_option(format, option, language)
    return format


def _with_option(format: NumberFormat, option: str, language: Language) -> NumberFormat:
    if not (found := _OPTION.fullmatch(option)):
        raise ValueError(
            f"has [{option}], but the options are like [x2.54], [3 digits], [unsigned], [ordinal], [words<10]"
        )
    if found["factor"]:
        return format._replace(factor=ARITHMETIC.multiply(format.factor, Decimal(found["factor"])))
    if found["digits"]:
        return format._replace(digits=int(found["digits"]))
    if found["words"]:
        format = format._replace(words_below=int(found["words"]))
    else:
        format = format._replace(is_unsigned=True) if option == "unsigned" else format._replace(is_ordinal=True)
    if format.words_below > len(number_words(language, format.is_ordinal)):
        known = f"below {WORDS_BELOW}" if number_words(language, format.is_ordinal) else "of none"
        raise ValueError(f"needs words for numbers, and in {language.name} those {known} are known")
    if format.is_ordinal and not format.words_below and not language.ordinal_ending(1):
        raise ValueError(f"needs the endings of ordinals, which are not known for {language.name}")
    return format


def _scale(word: str, language: Language) -> Scale:
    """Return the scale that a word names, with the space that stands before the word."""
    known = [scale for family in scale_families(language) for scale in family]
    for scale in known:
        if word.strip() in scale[1:]:
            return scale.spaced_like(word)
    names = ", ".join(dict.fromkeys(scale.plural for scale in known))
    raise ValueError(f"has the scale '{word.strip()}', but those of {language.name} are: {names or 'none'}")


def _rounded(number: Decimal, place: int) -> Decimal:
    return number if number.adjusted() - place >= DIGITS else number.quantize(Decimal(1).scaleb(place), context=_EXACT)


class NumberStyle(NamedTuple):
    """The short form in which a vocabulary stores a `NumberFormat` that never rounds. The default changes nothing."""

    group: str = ""  # The sign between groups of three digits.
    decimal: str = "."
    decimals: int | None = None  # Pad to so many decimals: 2 writes 1.5 as 1.50, and 0 writes 1.50 as 1.5.

    def as_format(self) -> NumberFormat:
        return NumberFormat(
            group=self.group, point=self.decimal, least_decimals=self.decimals or 0, keeps_zeros=self.decimals is None
        )


def number_styles(language: Language) -> list[NumberStyle]:
    """Return the styles that a text in this language may have, the plainest first."""
    usual_group, usual_point = language.separators
    groups = dict.fromkeys(["", usual_group, " " if usual_group.isspace() else usual_group])
    return [
        NumberStyle(group, point, decimals)
        for decimals in (None, *range(MOST_DECIMALS + 1))
        for group in groups
        for point in dict.fromkeys([usual_point, "."])
        if group != point
    ]


def parse_number_style(text: str) -> NumberFormat:
    """Return the format for a wording file's `number_format`, such as `€#,##0.00`. It never rounds or scales."""
    if not (found := re.fullmatch(r"([^#0]*)(?:#([^\w#\\])##)?0(?:([.,])(0+|#))?((?![,.;\[])[^#0]*)", text)):
        raise ValueError('should be like "0", "0.00", "0.#", "#,##0" or "€#.##0,00". `format` can also round and scale')
    before, group, decimal, digits, after = found.groups("")
    style = NumberStyle(group, decimal or ("," if group == "." else "."), None if digits == "#" else len(digits))
    return style.as_format()._replace(prefix=before, suffix=after)


def number_format_of(style: NumberStyle) -> str:
    """Return the format that `parse_number_style` reads as this style."""
    digits = "#" if style.decimals is None else "0" * style.decimals
    return f"#{style.group}##" * bool(style.group) + "0" + (style.decimal + digits) * bool(digits)

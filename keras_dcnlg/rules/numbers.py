"""The styles in which a plain number, such as 1533.5, keeps all its digits: those of triples, and `number_format`."""

import re
from typing import NamedTuple

from keras_dcnlg.language.base import Language
from keras_dcnlg.values.number_formats import NumberFormat

PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?"  # With a leading zero, digits are a code.
EXACT_NUMBER = r"-?[0-9.]{1,16}"  # A longer one may have more digits than a `Quantity` keeps.
MOST_DECIMALS = 2


class NumberStyle(NamedTuple):
    """How a number is written. No style rounds, and the default changes nothing."""

    group: str = ""  # The sign between groups of three digits.
    decimal: str = "."
    decimals: int | None = None  # Zeros are dropped or added at the end, towards so many decimals.

    def as_format(self) -> NumberFormat:
        return NumberFormat(
            group=self.group, point=self.decimal, least_decimals=self.decimals or 0, keeps_zeros=self.decimals is None
        )


def number_styles(language: Language) -> list[NumberStyle]:
    """Return the styles that a text in this language may have, the plainest first."""
    group, decimal = language.separators
    groups = dict.fromkeys(["", group, " " if group.isspace() else group])
    return [
        NumberStyle(one, sign, decimals)
        for decimals in (None, *range(MOST_DECIMALS + 1))
        for one in groups
        for sign in dict.fromkeys([decimal, "."])
        if one != sign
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

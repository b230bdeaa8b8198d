"""A cell as a number with its sign, currency, unit and exact digits."""

from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

DIGITS = 15  # As many as a spreadsheet keeps. A longer whole number is a code.
FLOAT_DIGITS = 17  # As many as a program prints for a float. Those beyond `DIGITS` are noise, and are rounded off.
# Results are cut and not rounded, so that a format rounds them only once.
ARITHMETIC = Context(prec=DIGITS, rounding=ROUND_DOWN)
_WITHOUT_NOISE = Context(prec=DIGITS, rounding=ROUND_HALF_UP)

_CURRENCY = r"\p{Lu}{0,3}\p{Sc} ?|\p{Lu}{3} |Rs[.,]? ?"
# Normalise the minus sign: (7) and 7- become -7, and $-7 and $(7) become -$7.
SIGN_REWRITES = (
    (r"\p{Zs}", " "),
    ("[−–]", "-"),
    (r"^\+", ""),
    (rf"^({_CURRENCY})?\((.*[0-9].*)\)$", r"-\1\2"),
    (r"^([^-]*[0-9])-$", r"-\1"),
    (rf"^({_CURRENCY})-", r"-\1"),
)
# The sign, the currency, the whole part, the fraction, the exponent and the unit. A leading zero marks a code.
QUANTITY = (
    rf"(-?)({_CURRENCY})?(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[,' ][0-9]{{2,3}})*[,' ][0-9]{{3}})?(?:\.([0-9]+))?"
    r"(?:[eE]\+?(-?[0-9][0-9]?))? ?([\pL\p{Sc}%°‰][^0-9\n]*[23]?)?"
)
HAS_DIGITS = rf"-?(?:{_CURRENCY})?\.?[0-9].*"
NOT_IN_UNIT_KEY = r"[ .,]"
_OTHER_SIGNS = str.maketrans(".,", ",.")


class Quantity(NamedTuple):
    """A cell's number. `currency` and `unit` are what stands before and after it, as `unit_key` gives them."""

    number: Decimal
    decimals: int = 0  # How many it was given with.
    currency: str = ""
    unit: str = ""


@lru_cache(100_000)
def read_quantity(cell: str, decimal_sign: str = ".") -> Quantity | None:
    """Return what a cell such as "-$1,250.50" or "12,5 km" stands for, or `None` if it is no number.

    `decimal_sign` is the column's. If the cell is no number with that sign, the other sign is tried.
    """
    for pattern, rewrite in SIGN_REWRITES:
        cell = regex.sub(pattern, rewrite, cell)
    spellings = [cell, cell.translate(_OTHER_SIGNS)][:: 1 if decimal_sign == "." else -1]
    found = next(filter(None, (regex.fullmatch(QUANTITY, spelling) for spelling in spellings)), None)
    if not found or not regex.fullmatch(HAS_DIGITS, found[0]):
        return None
    sign, currency, whole, fraction, exponent, unit = found.groups("")
    whole = regex.sub("[^0-9]", "", whole)
    significant = len((whole + fraction).strip("0"))
    if significant > (FLOAT_DIGITS if fraction else DIGITS):
        return None
    number = _WITHOUT_NOISE.plus(Decimal(f"{sign}0{whole}.{fraction}e{exponent or 0}"))
    decimals = 0 if exponent or significant > DIGITS else len(fraction)
    return Quantity(number, min(decimals, DIGITS), unit_key(currency), unit_key(unit))


def unit_key(unit: str) -> str:
    """Return a key that is equal for "sq ft" and "Sq. Ft."."""
    return regex.sub(NOT_IN_UNIT_KEY, "", unit).lower()

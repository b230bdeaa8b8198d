"""Choose the formats in which a column's numbers are written, from the numbers that say them."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import product
from typing import NamedTuple, TypeVar

from keras_dcnlg.analysis.alignment.numbers import WrittenNumber
from keras_dcnlg.analysis.columns.evidence import LEAST_USES
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import MOST_FORMATS
from keras_dcnlg.values.number_formats import NumberFormat, parse_number_format
from keras_dcnlg.values.numerals import Scale, scale_families
from keras_dcnlg.values.quantities import Quantity

LEAST_SHARE = 0.05  # Rarer ways to write a column are more often slips.
TRIED_STYLES, TRIED_USES = 4, 300  # For speed, only the commonest affixes are tried, on a sample of the uses.
Format = TypeVar("Format", bound=Hashable)


class Use(NamedTuple):
    """A row's quantity, and how its text writes it."""

    row: int
    quantity: Quantity
    number: WrittenNumber  # Its `suffix` and `end` take in any unit of the cell's own.
    spelling: str


def covering(fits: Mapping[Format, set[int]]) -> dict[Format, set[int]]:
    """Choose greedily the formats that fit most uses, each with the uses that it adds. The earlier wins a tie."""
    chosen: dict[Format, set[int]] = {}
    left = set().union(*fits.values())
    least = max(LEAST_USES, LEAST_SHARE * len(left))
    while len(chosen) < MOST_FORMATS:
        best = max(fits, key=lambda format: len(fits[format] & left))
        if chosen and len(fits[best] & left) < least:
            break
        chosen[best], left = fits[best] & left, left - fits[best]
    return chosen


def number_formats(uses: Sequence[Use], factor: Decimal, language: Language) -> dict[NumberFormat, list[Use]]:
    """Return the formats in which texts write a column's numbers times `factor`, each with the uses that it fits."""
    tried = uses[:: math.ceil(len(uses) / TRIED_USES)]
    fits = {
        format: {index for index, use in enumerate(tried) if _fits(format, use, language)}
        for format in dict.fromkeys(_candidates(tried, factor, language))
        if _can_be_saved(format, language)
    }
    chosen, left = {}, list(uses)
    for format in covering(fits or {NumberFormat(factor=factor): set()}):
        chosen[format] = [use for use in left if _fits(format, use, language)]
        left = [use for use in left if not _fits(format, use, language)]
    return chosen


def _fits(format: NumberFormat, use: Use, language: Language) -> bool:
    return (format.write(use.quantity, language) or "").lower() == use.spelling.lower().replace("−", "-")


def _can_be_saved(format: NumberFormat, language: Language) -> bool:
    try:
        return parse_number_format(str(format), language) == format
    except ValueError:
        return False


def _candidates(uses: Sequence[Use], factor: Decimal, language: Language) -> Iterator[NumberFormat]:
    """Yield the formats that the uses may be in. Those that keep the sign and every digit come first."""
    numbers = [use.number for use in uses]
    usual_group, usual_point = language.separators
    groups = _commonest([number.group for number in numbers if number.group])[:1]
    point = _commonest([number.point for number in numbers if number.point] or [usual_point])[0]
    indian = [False, True] if any(number.is_indian for number in numbers) else [False]
    loses_sign = any(use.quantity.number < 0 and not use.number.is_negative for use in uses)
    word_limits = [0]
    if in_words := [int(number.size) for number in numbers if number.is_word]:
        # Texts that spell out each number below 10 that they have would do so for the others too.
        word_limits.append(max(max(in_words) + 1, 10 * all(number.is_word for number in numbers if number.size < 10)))
    styles = [(number.prefix, number.suffix, number.is_ordinal, _family(number.scale, language)) for number in numbers]
    for prefix, suffix, is_ordinal, family in _commonest(styles)[:TRIED_STYLES]:
        alike = [number for number in numbers if _family(number.scale, language) == family]
        least = min((number.scale.power for number in alike if number.scale), default=0)
        scales = tuple(scale for scale in family if scale.power >= least)
        plain = NumberFormat(prefix, suffix, point=point, factor=factor, scales=scales, is_ordinal=is_ordinal)
        signs = (groups or [usual_group, ""]) if family else ["", *groups]
        options = product([False, True] if loses_sign else [False], _precisions(alike), signs, indian, word_limits)
        for is_unsigned, precision, group, is_indian, limit in options:
            format = plain._replace(group=group, is_indian=is_indian and bool(group), words_below=limit)
            yield format._replace(is_unsigned=is_unsigned, **precision)


def _precisions(numbers: Sequence[WrittenNumber]) -> list[dict]:
    """Return the settings for decimals and rounding that may have given these numbers."""
    counts = _commonest([number.decimals for number in numbers])[:2]
    most = max(counts)
    digits = _commonest([len(str(int(number.size / number.coarse_step))) for number in numbers])[:1]
    return [
        {},
        *({"least_decimals": count} for count in counts),
        {"keeps_zeros": True},
        *({"least_decimals": count, "most_decimals": count} for count in counts),
        {"most_decimals": most},
        *({"digits": count} for count in digits),
    ]


def _family(scale: Scale | None, language: Language) -> tuple[Scale, ...]:
    """Return the set of scales that this one belongs to: " million" goes with " billion", and "m" with "bn"."""
    if scale is None:
        return ()
    spaced = (tuple(other.spaced_like(scale.plural) for other in family) for family in scale_families(language))
    return next(family for family in spaced if scale in family)


def _commonest(items: Sequence[Format]) -> list[Format]:
    return [item for item, _ in Counter(items).most_common()]

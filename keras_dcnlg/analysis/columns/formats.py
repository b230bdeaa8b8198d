"""Choose the formats in which a column's numbers are written, from the numbers that say them."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import product
from typing import NamedTuple, TypeVar

from keras_dcnlg.analysis.alignment.numbers import WrittenNumber
from keras_dcnlg.analysis.columns.evidence import FEW_ROWS, LEAST_USES
from keras_dcnlg.analysis.significance import SIGNIFICANT, significance
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import MOST_FORMATS
from keras_dcnlg.values.number_formats import NumberFormat, parse_number_format
from keras_dcnlg.values.numerals import Scale, scale_families
from keras_dcnlg.values.quantities import Quantity

LEAST_SHARE = 0.05  # Rarer ways to write a column are more often slips.
REGULAR = 0.98  # If more of a column's cells than the rest are no numbers, a model has learnt to say those too.
TRIED_STYLES, TRIED_USES = 4, 300
Format = TypeVar("Format", bound=Hashable)


class Use(NamedTuple):
    """A row's quantity, and how its text writes it."""

    row: int
    quantity: Quantity
    number: WrittenNumber  # Its `suffix` and `end` take in any unit of the cell's own.
    spelling: str


def is_beyond_chance(matches: int, by_chance: float, rows: int, distinct: int, needed: float = SIGNIFICANT) -> bool:
    """Return whether more rows' texts have their own value than have another row's.

    Where there are too few rows or values to tell, it is enough that most do.
    """
    if rows < FEW_ROWS or distinct == 1:
        return needed == SIGNIFICANT and 2 * matches >= rows
    return significance(matches, rows, matches + round(by_chance), 2 * rows) >= needed


def covering(fits: Mapping[Format, set[int]]) -> dict[Format, set[int]]:
    """Return a few formats that fit most uses, each with the uses that it adds. Of equals, the earlier is taken."""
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
    tried = uses[:: -(-len(uses) // TRIED_USES)]
    candidates = [one for one in dict.fromkeys(_candidates(tried, factor, language)) if _can_be_saved(one, language)]
    fits = {one: {at for at, use in enumerate(tried) if _fits(one, use, language)} for one in candidates}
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
    groups = _commonest([one.group for one in numbers if one.group])[:1]
    (point,) = _commonest([one.point for one in numbers if one.point])[:1] or [usual_point]
    sizes = [int(one.size) for one in numbers if one.is_word]
    limits = [0] + ([max(max(sizes) + 1, 10 * all(one.is_word for one in numbers if one.size < 10))] if sizes else [])
    loses_sign = any(use.quantity.number < 0 and not use.number.is_negative for use in uses)
    styles = _commonest([(one.prefix, one.suffix, one.is_ordinal, _family(one.scale, language)) for one in numbers])
    for (prefix, suffix, is_ordinal, family), is_unsigned in product(
        styles[:TRIED_STYLES], [False, True][: 1 + loses_sign]
    ):
        alike = [one for one in numbers if _family(one.scale, language) == family]
        least = min((one.scale.power for one in alike if one.scale), default=0)
        plain = NumberFormat(prefix, suffix, point=point, factor=factor, is_unsigned=is_unsigned, is_ordinal=is_ordinal)
        plain = plain._replace(scales=tuple(scale for scale in family if scale.power >= least))
        signs = (groups or [usual_group, ""]) if family else ["", *groups]
        indian = [False, True][: 1 + any(one.is_indian for one in numbers)]
        for precision, group, is_indian, limit in product(_precisions(alike), signs, indian, limits):
            yield plain._replace(group=group, is_indian=is_indian and bool(group), words_below=limit, **precision)


def _precisions(numbers: Sequence[WrittenNumber]) -> list[dict]:
    """Return the settings for decimals and rounding that may have given these numbers."""
    counts = _commonest([one.decimals for one in numbers])[:2]
    most = max(counts)
    digits = _commonest([len(str(int(one.size / one.coarse_step))) for one in numbers])[:1]
    return [
        {},
        *({"least_decimals": count} for count in counts),
        {"keeps_zeros": True},
        *({"least_decimals": count, "most_decimals": count} for count in counts),
        {"most_decimals": most},
        *({"digits": count} for count in digits),
    ]


def _family(scale: Scale | None, language: Language) -> tuple[Scale, ...]:
    """Return the scales that go with this one, spaced as it is."""
    if scale is None:
        return ()
    space = scale.plural[: len(scale.plural) - len(scale.plural.lstrip())]
    spaced = (
        tuple(Scale(one.power, space + one.singular, space + one.plural) for one in own)
        for own in scale_families(language)
    )
    return next(family for family in spaced if scale in family)


def _commonest(items: Sequence[Format]) -> list[Format]:
    return [item for item, _ in Counter(items).most_common()]

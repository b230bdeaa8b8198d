"""The ways to spell an ISO date. A style is a format string with `year` and the fields below."""

import re

from keras_dcnlg.language.base import Language

ISO_DATE = r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"


def month_fields(month: int, language: Language) -> dict[str, str]:
    """Return each field that spells a month."""
    return {"m": str(month), "mm": f"{month:02}", "month": language.month(month), "mon": language.month(month, True)}


def day_fields(day: int, language: Language) -> dict[str, str]:
    """Return each field that spells a day of the month."""
    return {"day": str(day), "dd": f"{day:02}", "ordinal": language.ordinal(day)}


def date_spellings(value: str, language: Language) -> dict[str, str]:
    """Return the date in each of the language's styles, or nothing if `value` is not an ISO date."""
    if not (match := re.fullmatch(ISO_DATE, value.strip('"'), re.ASCII)):
        return {}
    fields = {"year": match[1]} | month_fields(int(match[2]), language) | day_fields(int(match[3]), language)
    return {style: style.format(**fields) for style in language.date_styles + language.other_date_styles}

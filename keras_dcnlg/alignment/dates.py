"""The ways to spell an ISO date."""

import re

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
ISO_DATE = r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"

# New dates are written in whichever of these training used most. The first is for data that shows no preference.
STYLES = (
    "{year}-{mm}-{dd}",
    "{month} {day}, {year}",
    "{day} {month} {year}",
    "{month} {ordinal}, {year}",
    "{ordinal} {month} {year}",
    "{ordinal} of {month} {year}",
    "{dd}/{mm}/{year}",
    "{mm}/{dd}/{year}",
    "{dd}.{mm}.{year}",
)
_ALSO_READ = (
    "{mon} {day} {year}",
    "{day} {mon} {year}",
    "{mon} {ordinal} {year}",
    "{ordinal} {mon} {year}",
    "{ordinal} of {mon} {year}",
    "{day} of {month} {year}",
    "{month} the {ordinal} {year}",
    "{ordinal} of {month} in {year}",
)


def ordinal(day: int) -> str:
    return f"{day}{'th' if 11 <= day <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def spellings(value: str) -> dict[str, str]:
    """The date in each style, or nothing if `value` is not an ISO date."""
    if not (match := re.fullmatch(ISO_DATE, value.strip('"'), re.ASCII)):
        return {}
    year, mm, dd = match.groups()
    month = MONTHS[int(mm) - 1]
    fields = {"year": year, "mm": mm, "dd": dd, "day": int(dd), "ordinal": ordinal(int(dd)), "month": month}
    return {style: style.format(**fields, mon=month[:3]) for style in STYLES + _ALSO_READ}

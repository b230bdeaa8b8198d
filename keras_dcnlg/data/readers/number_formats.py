"""A workbook's values as the sheet shows them. openpyxl gives a cell's format, but does not apply it."""

import datetime
import math
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from openpyxl.utils.escape import unescape

from keras_dcnlg.data.tables.cells import cell_text

LITERAL = r"""(?:"[^"]*+"|\\.|[_*].|\[[^\]]*+\]|[$£€¥%()+ -])*+"""
NUMBER_FORMAT = re.compile(rf"({LITERAL})([#0][#0,]*+)(?:\.(0*+)(#*+))?({LITERAL})")
DECORATION = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')
CONTROL_ESCAPE = re.compile("_x00[01][0-9A-Fa-f]_")
LONGEST_FORMAT = 255  # Excel's own.


def as_shown(value: Any, format: str | None) -> str:
    """Return a cell's text.

    Numbers follow their format; dates are ISO 8601, since their format depends on the viewer's locale.
    """
    format = (format or "")[:LONGEST_FORMAT]
    if isinstance(value, str):
        text = CONTROL_ESCAPE.sub(lambda match: unescape(match[0]), value)
        return text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and math.isfinite(value):
        return _number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), format)
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    text = cell_text(value)
    return text.removesuffix(":00") if text.count(":") == 2 and "ss" not in format.lower() else text


def _number(number: Decimal, format: str) -> str:
    match = NUMBER_FORMAT.fullmatch(format.partition(";")[0])
    if not match or match[2].endswith(","):  # General, and rarer kinds such as fractions.
        return f"{number:f}"
    before, whole, fixed, optional, after = match.groups("")
    if "%" in DECORATION.sub("", before + after):
        number *= 100
    with localcontext(rounding=ROUND_HALF_UP):
        digits = f"{abs(number):{',' if ',' in whole else ''}.{len(fixed + optional)}f}"
    units, _, decimals = digits.partition(".")
    decimals = decimals.rstrip("0").ljust(len(fixed), "0")
    text = units.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")
    before, after = (DECORATION.sub(lambda part: "".join(part.groups("")), side) for side in (before, after))
    return f"{'-' * (number < 0)}{before.lstrip()}{text}{after}".strip()

"""A workbook's cells as the sheet shows them. openpyxl gives a cell's format, but does not apply it."""

import datetime
import math
from decimal import Decimal
from typing import Any

from openpyxl.utils.datetime import from_excel

from keras_dcnlg.data.excel.dates import show_moment
from keras_dcnlg.data.excel.escapes import unescaped
from keras_dcnlg.data.excel.numbers import show_number
from keras_dcnlg.data.excel.sections import UnshownError, sections_of
from keras_dcnlg.data.tables.cells import cell_text

# These formats are built in by number alone. openpyxl misspells two, and takes the East Asian ones for General.
_MISSPELT = {44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 47: "mm:ss.0"}
_EAST_ASIAN = {30: "yyyy-mm-dd", 31: "yyyy-mm-dd", 32: "h:mm", 33: "h:mm:ss"}
_BY_COUNTRY = {*range(27, 30), *range(34, 37), *range(50, 59)}


def show_cell(cell: Any) -> tuple[str, bool]:
    """Return an openpyxl cell's text, and whether that is as its format has it. If not, it is the plain value."""
    value = cell.value
    if value is None or isinstance(value, bool):
        return cell_text(value), True
    number = cell.style_array.numFmtId
    try:
        if isinstance(value, int | float) and (number in _EAST_ASIAN or number in _BY_COUNTRY):
            value = from_excel(value, cell.parent.parent.epoch)
            if number in _BY_COUNTRY:
                raise UnshownError
        format = _MISSPELT.get(number) or _EAST_ASIAN.get(number) or cell.number_format or "General"
        return as_shown(value, format), True
    except (ValueError, ArithmeticError):
        return as_shown(value, "General") if isinstance(value, int | float) else cell_text(value), False


def as_shown(value: Any, format: str) -> str:
    """Return a value's text in a format. Raises `UnshownError` for one that cannot be shown."""
    if isinstance(value, str):
        text, section = unescaped(value), next((one for one in sections_of(format) if one.has("@")), None)
        if section and section.marks() and text.strip():
            return "".join(text.strip() if code == "@" else own for code, own in section.parts).strip()
        return text
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return cell_text(value) if format == "General" else show_moment(value, format)
    if isinstance(value, int | float) and math.isfinite(value):
        return show_number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), format)
    return cell_text(value)

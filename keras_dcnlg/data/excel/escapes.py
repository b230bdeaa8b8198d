"""Excel's escapes, such as `_x000D_`, for the characters that XML cannot hold."""

import re

from keras_dcnlg.errors import InputError

LONGEST_CELL, LAST_ROW, LAST_COLUMN = 32_767, 1_048_576, 16_384  # Excel's limits.
# An underscore is escaped where it would be read as the start of an escape.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f\ufffe\uffff])")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def escaped(text: str, place: str) -> str:
    """Return text as a workbook holds it. Raises `InputError`, naming the `place`, if it is too long for a cell."""
    held = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(held) > LONGEST_CELL:
        raise InputError(f"{place}: a workbook cannot hold its {len(text):,} characters. Write CSV.")
    return held


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)

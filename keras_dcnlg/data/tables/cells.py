"""The text of a cell, and the cells that have no value to give."""

import datetime
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Self

from keras_dcnlg.errors import InputError

Cells = Sequence[tuple[str, str]]  # (column, value) pairs; a column may repeat, and no value is empty.

# A workbook holds its errors in English. Excel saves them to CSV in its own language.
NOT_AVAILABLE = frozenset({"#N/A", "#NV", "#N/D", "#N/B", "#Н/Д"})
_ERRORS = frozenset(
    """#DIV/0! #NAME? #NULL! #NUM! #REF! #VALUE! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! #UNKNOWN! #PYTHON!
    #GETTING_DATA #ERROR! #BEZUG! #WERT! #ZAHL! #ÜBERLAUF! #NOM? #NOMBRE! #NUL! #VALEUR! #¡DIV/0! #¿NOMBRE? #¡NULO!
    #¡NUM! #¡REF! #¡VALOR! #NOME? #RIF! #VALORE! #NÚM! #VALOR! #DEEL/0! #NAAM? #GETAL! #VERW! #WAARDE! #ДЕЛ/0! #ИМЯ?
    #ЧИСЛО! #ССЫЛКА! #ЗНАЧ!""".split()  # noqa: SIM905
) | {f"Err:{code}" for code in range(501, 541)}  # LibreOffice's.


class Number(str):
    """A number of JSON's, as it was typed: 1.10 is not 1.1."""


class BadCell(str):
    """What a workbook's cell shows in place of a value. Its `problem` makes a bad row, unless its column is ignored."""

    problem: str

    @classmethod
    def of(cls, text: str, problem: str) -> Self:
        cell = cls(text)
        cell.problem = problem
        return cell


def usable_cells(cells: Iterable[tuple[str, str]], origin: str) -> Cells | InputError:
    """Return the cells without those that show #N/A, which means unknown; or the error for one that shows another."""
    usable = [(name, value) for name, value in cells if value not in NOT_AVAILABLE]
    for name, value in usable:
        if isinstance(value, BadCell):
            return InputError(f"{origin}: {value.problem}")
        if value in _ERRORS:
            return InputError(f"{origin}: '{name}' shows the error {value}. Mend or clear that cell.")
    return usable


def cell_text(value: Any) -> str:
    """Return the value as a person would type it; empty for `None`, NaN and pandas' missing values."""
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        return value.strip()
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and pandas.isna(value) is True) or value != value:
        return ""
    if type(value).__name__ in ("bool", "bool_"):  # NumPy's too.
        return str(value).lower()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and value.tzinfo is None:
        return value.date().isoformat()
    return str(value).strip()

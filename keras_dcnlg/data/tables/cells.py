"""The text of a cell: Python's values as typed, errors in place of values, and formulas in a CSV."""

import datetime
import re
import sys
from collections.abc import Container, Sequence
from typing import Any, NamedTuple, Self

from keras_dcnlg.data.origins import BadRowError, Origin
from keras_dcnlg.values.keys import column_key

Cells = Sequence[tuple[str, str]]  # (column, value) pairs; a column may repeat, and no value is empty.

# A workbook holds its errors in English. Excel saves them to CSV in its own language.
NOT_AVAILABLE = frozenset({"#N/A", "#NV", "#N/D", "#N/B", "#Н/Д"})
_ERRORS = frozenset(
    """#DIV/0! #NAME? #NULL! #NUM! #REF! #VALUE! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! #UNKNOWN! #PYTHON!
    #GETTING_DATA #ERROR! #BEZUG! #WERT! #ZAHL! #ÜBERLAUF! #NOM? #NOMBRE! #NUL! #VALEUR! #¡DIV/0! #¿NOMBRE? #¡NULO!
    #¡NUM! #¡REF! #¡VALOR! #NOME? #RIF! #VALORE! #NÚM! #VALOR! #DEEL/0! #NAAM? #GETAL! #VERW! #WAARDE! #ДЕЛ/0! #ИМЯ?
    #ЧИСЛО! #ССЫЛКА! #ЗНАЧ!""".split()  # noqa: SIM905
) | {f"Err:{code}" for code in range(501, 541)}  # LibreOffice's.

# What a spreadsheet takes for a formula. It includes `'=1`, which needs a second apostrophe to read back as it is.
_FORMULA = re.compile(r"(?s)'*\s*(?:[=@].+|[-+](?!(?:-+|[\d.,]+ ?%?)$).+)")
_CONSTANT = re.compile(r'(?s)="((?:[^"]|"")*+)"')  # How people make Excel keep the zeros of 007.
_COMPUTES = re.compile(r"(?s)\s*(?:=.+|[-+@].*(?:\w\(|[|!+*/^&=]).*)")  # A formula with a call or an operator.


class Number(str):
    """A JSON number as it was typed: 1.10 is not 1.1."""


class BadCell(str):
    """Text that stands where a value could not be read, such as a formula with no result or a line of broken JSON."""

    error: BadRowError

    @classmethod
    def of(cls, text: str, error: BadRowError) -> Self:
        cell = cls(text)
        cell.error = error
        return cell


class NamedRow(NamedTuple):
    """A row of data, with each filled cell under its column's name. One that could not be read has only its `error`."""

    origin: Origin
    cells: Cells = ()
    error: BadRowError | None = None

    def usable(self, columns: Container[str]) -> Cells:
        """Return the cells of these columns, but for #N/A, which means unknown. Raises `BadRowError` for a bad one."""
        if self.error:
            raise self.error
        cells = [(name, value) for name, value in self.cells if name in columns and value not in NOT_AVAILABLE]
        for name, value in cells:
            if isinstance(value, BadCell):
                raise value.error
            if value in _ERRORS:
                raise BadRowError(self.origin, f"'{name}' shows the error {value}. Mend or clear that cell.")
        return cells


def labels_of(cells: Cells) -> dict[str, str]:
    """Return the `id` and the `category` that a row gives its example."""
    return {key: value for name, value in cells if (key := column_key(name)) in ("id", "category")}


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


class CsvCell(str):
    """The text that a CSV's cell stands for. `spelling` is how the file has it."""

    spelling: str

    @classmethod
    def of(cls, spelling: str) -> Self:
        cell = cls(unguarded(spelling))
        cell.spelling = spelling
        return cell


def guarded(cell: str) -> str:
    """Return a cell as a CSV should have it: with an apostrophe before it, if it would be taken for a formula.

    A cell that came from a CSV goes back as it was, as +44 20 7946 0958 does, unless it would compute something.
    """
    if isinstance(cell, CsvCell) and (_CONSTANT.fullmatch(cell.spelling) or not _COMPUTES.fullmatch(cell.spelling)):
        return cell.spelling
    return f"'{cell}" if _FORMULA.fullmatch(cell) else cell


def unguarded(spelling: str) -> str:
    """Return the text that a CSV's cell stands for: `=1+1` for `'=1+1`, and `007` for `="007"`."""
    if constant := _CONSTANT.fullmatch(spelling):
        return constant[1].replace('""', '"')
    return spelling[1:] if spelling[:1] == "'" != spelling[-1] and _FORMULA.fullmatch(spelling, 1) else spelling

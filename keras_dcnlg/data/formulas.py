"""Keep a CSV's text from turning into a formula when a spreadsheet program opens it, and read such text back."""

import re
from typing import Self

# A number and a lone sign are no formulas. Text that looks guarded already is guarded again, so that it reads back.
_FORMULA = re.compile(r"(?s)'*\s*(?:[=@].+|[-+](?!(?:-+|[\d.,]+ ?%?)$).+)")
_CONSTANT = re.compile(r'(?s)="((?:[^"]|"")*+)"')  # How people make Excel keep the zeros of 007.
_COMPUTES = re.compile(r"(?s)\s*(?:=.+|[-+@].*(?:\w\(|[|!+*/^&=]).*)")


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

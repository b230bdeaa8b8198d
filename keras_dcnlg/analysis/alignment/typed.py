"""Find where a text says the numbers and dates of a table's typed columns, in any of their formats."""

from collections.abc import Iterator, Sequence

from keras_dcnlg.analysis.alignment.dates import find_dates
from keras_dcnlg.analysis.alignment.mentions import Alignment, Mention
from keras_dcnlg.analysis.alignment.numbers import WrittenNumber, context_of, find_numbers
from keras_dcnlg.analysis.alignment.words import Match
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import Column
from keras_dcnlg.values.dates import read_date
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.quantities import Quantity

# How surely the words around a number show that it is a given column's, from 0 to 1; see `sureness`.
CHANCE = 0.2  # Below this, a number that matches the cell does so by chance.
UNKNOWN_CONTEXT = 0.5  # Where training never saw those words.
SURE = 0.6  # From this, the number is the column's even if it does not match the cell.
TELLING_DIGITS = 3  # A number with so many digits seldom matches by chance.


def is_typed(column: Column, cell: str, language: Language) -> bool:
    """Return whether a cell is looked for as a number or a date, and not by its spelling."""
    if not column.formats:  # With an empty list, the column is typed but no text writes it.
        return column.formats is not None
    return bool(read_date(cell, column.date_order, language) if column.kind == "date" else column.quantity(cell))


def with_typed_mentions(alignment: Alignment, plain: str) -> Alignment:
    """Add the mentions of the typed cells. `plain` is the text without its markup.

    Dates come first, and then numbers by how sure their context is. Each fact gets one mention before any gets two.
    """
    candidates: list[tuple[float, Mention]] = []
    for slot, (_, relation, cell) in zip(alignment.slots, alignment.triples, strict=True):
        if (column := alignment.column(relation)).formats:
            find = _date_spans if column.kind == "date" else _number_spans
            found = find(cell, column, plain, alignment.language)
            candidates += [(-rank, Mention(start, end, cell, Match.WHOLE, slot)) for rank, start, end in found]
    chosen = list(alignment.mentions)
    for may_repeat in (False, True):
        for _, mention in sorted(candidates):
            is_due = may_repeat or all(other.slot != mention.slot for other in chosen)
            if is_due and not any(mention.overlaps(other) for other in chosen):
                chosen.append(mention)
    return alignment._replace(mentions=sorted(chosen))


def sureness(column: Column, context: Sequence[str]) -> float:
    """Return how surely a number or a date in this context is the column's."""
    known = [column.contexts[word] for word in context if word in column.contexts]
    return (max(known) + sum(known) / len(known)) / 2 if known else UNKNOWN_CONTEXT


def end_with_unit(text: str, number: WrittenNumber, cell: str) -> int:
    """Return where a number ends, with the unit of its cell if the text has that too."""
    unit = cell[max(at for at, sign in enumerate(cell) if sign in "0123456789") + 1 :].lower()
    end = number.end + len(unit)
    is_said = unit.strip(" )-") and text[number.end : end].lower() == unit and not text[end : end + 1].isalpha()
    return end if is_said else number.end


def _date_spans(cell: str, column: Column, text: str, language: Language) -> Iterator[tuple[float, int, int]]:
    """Yield the rank, start and end of each span that writes the cell's date. The longest and surest ranks first."""
    if date := read_date(cell, column.date_order, language):
        least = min(sum(map(bool, date)), *(format.precision for format in column.date_formats()))
        for written in find_dates(text, language):
            if written.says(date) and written.format.precision >= least:
                sure = sureness(column, context_of(text, written.start, written.end))
                yield 2 * (written.end - written.start) + sure, written.start, written.end


def _number_spans(cell: str, column: Column, text: str, language: Language) -> Iterator[tuple[float, int, int]]:
    """Yield the sureness, start and end of each span that writes the cell's number."""
    if not (quantity := column.quantity(cell)):
        return
    formats = column.number_formats(language)
    spellings = {(format.write(quantity, language) or "").lstrip("-").lower() for format in formats}
    for number in find_numbers(text, language):
        is_as_learnt = text[number.start : number.end].lstrip("-−").lower() in spellings
        if is_as_learnt or _says(number, quantity, formats):
            sure = sureness(column, context_of(text, number.start, number.end))
            # "One" and "first" have other uses, so such a word needs a format or a context that vouches for it.
            if (sure >= CHANCE or number.digits >= TELLING_DIGITS) and (
                is_as_learnt or not number.is_word or sure > UNKNOWN_CONTEXT
            ):
                yield sure, number.start, end_with_unit(text, number, cell)


def _says(number: WrittenNumber, quantity: Quantity, formats: Sequence[NumberFormat]) -> bool:
    """Return whether a number is the quantity's size: exactly, or rounded if format of the formats rounds."""
    size = abs(quantity.number)
    return number.size == size or any(
        2 * abs(size * format.factor - number.size)
        <= (number.coarse_step if format.digits else number.step) * (format.rounds and number.digits > 1)
        for format in formats
    )

"""Find a triple's number or date where someone else's text writes it in another way, such as "three" for 3."""

from collections.abc import Iterator

import regex

from keras_dcnlg.analysis.alignment.dates import find_dates
from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import Alignment, Mention
from keras_dcnlg.analysis.alignment.numbers import find_numbers, measure_after
from keras_dcnlg.analysis.alignment.words import Match
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.dates import read_date
from keras_dcnlg.values.numerals import units_by_name
from keras_dcnlg.values.quantities import read_quantity


def bare_literal(value: str) -> str:
    """Return a value without the quotation marks and brackets of a knowledge graph's literals."""
    return regex.sub(r'^"(.*)"$|(\d ?)\((.*)\)$', r"\1\2\3", value)


def with_respelt_literals(alignment: Alignment) -> Alignment:
    """Add a mention of each number or date that has none by its spelling. A table's formats have found its own."""
    if alignment.table:
        return alignment
    text, mentions = without_markup(alignment.text), list(alignment.mentions)
    spelt = {mention.value for mention in mentions}
    for value in (triple.object for triple in alignment.triples if triple.object not in spelt):
        found = (Mention(*span, value, Match.WHOLE) for span in _spans(bare_literal(value), text, alignment.language))
        if mention := next((one for one in found if not any(map(one.overlaps, mentions))), None):
            mentions.append(mention)
    return alignment._replace(mentions=sorted(mentions))


def _spans(literal: str, text: str, language: Language) -> Iterator[tuple[int, int]]:
    """Yield each span that writes the whole of a date, or the size of a number with its unit. Rules judge the sign."""
    if (date := read_date(literal, "", language)) and date.month:
        yield from (written[:2] for written in find_dates(text, language) if written.date == date)
    elif quantity := read_quantity(literal):
        measure = units_by_name(language).get(regex.sub(r".*\d\s*", "", literal).lower())
        for number in find_numbers(text, language):
            has_unit = not quantity.unit or measure_after(text, number.end, language) == measure
            if number.size == abs(quantity.number) and has_unit and not number.has_other_uses:
                yield number[:2]

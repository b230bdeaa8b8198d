"""The derived values and the formats that a wording file declares, as part of a run's table."""

from collections.abc import Iterable

from keras_dcnlg.config.wording import Wording, WordingError, parsed
from keras_dcnlg.errors import suggest
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import Column, Format, Table
from keras_dcnlg.values.dates import parse_date_format
from keras_dcnlg.values.derived import Derived
from keras_dcnlg.values.expressions import SLOT, parse_value
from keras_dcnlg.values.keys import column_key, relation_name
from keras_dcnlg.values.number_formats import parse_number_format


def with_declared_values(table: Table, wording: Wording | None) -> Table:
    """Return the table with the file's values. One that the table has already takes the file's definition."""
    columns, derived = dict(table.columns), dict(table.derived)
    for given, definition in wording.check_syntax().values.items() if wording else ():
        name = {column_key(column): column for column in columns}.get(column_key(given), relation_name(given))
        if name in columns and name not in derived:
            raise WordingError(given, "is a column already. Give the value another name.")
        later = [*derived][[*derived].index(name) :] if name in derived else []
        known = [column for column in columns if column not in later]
        expression, cases = "", {}
        if isinstance(definition, str):
            expression = _resolved(definition, known)
            is_name = parse_value(expression).gives_words
            columns.setdefault(name, Column(kind="name") if is_name else Column(kind="number", formats=[]))
        else:
            cases = {case: [_resolved(test, known) for test in tests] for case, tests in definition.items()}
            columns.setdefault(name, Column(kind="category", is_closed=True))
        if name in table.conditions and not cases.keys() <= derived[name].cases.keys():
            raise WordingError(given, f"was learnt with other cases. Keep to these: {', '.join(derived[name].cases)}.")
        derived[name] = derived.get(name, Derived()).model_copy(update={"expression": expression, "cases": cases})
    return table.model_copy(update={"columns": columns, "derived": derived})


def declared_format(text: str, column: Column, language: Language) -> Format:
    """Return the format that a string stands for in this column. Raises `WordingError` if it cannot be honoured."""
    if column.kind == "date":
        return parsed(parse_date_format, text)
    return parsed(lambda text: parse_number_format(text, language), text)


def relation_named(name: str, known: Iterable[str], quoted: str) -> str:
    """Return the relation that a slot means. An error quotes the line's text."""
    relations = {column_key(relation): relation for relation in known}
    if column_key(name) not in relations:
        raise WordingError(
            quoted, f"reads '{name}', which is no column and no earlier value. {suggest(name, relations.values())}"
        )
    return relations[column_key(name)]


def _resolved(text: str, known: list[str]) -> str:
    """Return an expression with each slot spelt as its relation is."""
    return SLOT.sub(lambda slot: f"{{{relation_named(slot[1].strip(), known, text)}}}", text)

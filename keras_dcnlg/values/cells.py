"""What a table's cells mean: each column's kind, and the facts that a row's cells stand for."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, get_args

import regex
from pydantic import BaseModel

from keras_dcnlg.language.base import UNDETERMINED, Language, get_language
from keras_dcnlg.values.dates import Date, DateFormat, DateOrder, parse_date_format, read_date
from keras_dcnlg.values.derived import Derived, Groups, role_names
from keras_dcnlg.values.keys import column_key, join_key
from keras_dcnlg.values.names import name_phrase
from keras_dcnlg.values.number_formats import EXACT_NUMBER, PLAIN_NUMBER, NumberFormat, parse_number_format
from keras_dcnlg.values.quantities import Quantity, read_quantity

Kind = Literal["flag", "category", "list", "number", "date", "name", "code", "text"]
Format = NumberFormat | DateFormat
MOST_FORMATS = 3  # For one column.
YES, NO = "yes", "no"
NO_SUBJECT = "_:row"  # The subject of a row that has none. No text says it.
UNKNOWN_MARKERS = ("n/a", "#n/a", "n.a.", "null", "nan", "<na>", "unknown", "tbd", "-", "--", "–", "—", "?")
BRACKETED = r"(?s)\[.*\]"  # A list as Python or JSON prints it.
OUTER_BRACKETS = r"""^\[ *["']?|["']? *\]$"""
QUOTED_COMMA = r"""["']? *, *["']?"""
ITEM_MARK = "\ufffe"  # Stands between a list's items. It is a noncharacter in Unicode, so no cell has it.
BLANK_EDGES = r"^[\t\n\r\p{Z}]+|[\t\n\r\p{Z}]+$"
Case = Literal["lower", "title", "spaced lower", "spaced title"]  # The last two have a space for each underscore.
CASES: tuple[Case, ...] = get_args(Case)
ONE_CASE = r"\P{Ll}*|\P{Lu}*"  # Only such a value gets title case: "McAllen" keeps its capitals.


class Column(BaseModel, frozen=True):
    """How one column's cells are read."""

    kind: Kind
    separators: str = ""  # The characters between a list's items.
    # By lower-case spelling, the value that a cell or an item stands for; "" for one that means "unknown".
    spellings: dict[str, str] = {}
    is_closed: bool = False  # Whether its values recur so often that each one's wording can be learnt.
    lends_words: bool = False  # Whether texts take single words from its cells.
    unspelt: list[str] = []  # The values whose word texts have only by chance, such as "new". None is copied.

    # For numbers and dates.
    decimal_sign: str = "."
    date_order: DateOrder = ""
    units: list[str] = []  # The keys of the currencies and units that mean what a bare number does here.
    # How texts write them, the commonest way first; none if no text does. With `None`, cells are copied whole.
    formats: list[str] | None = None
    contexts: dict[str, float] = {}  # By the word before ("<") or after (">") one: how surely it is this cell.
    unit_word: str = ""  # What texts put after the number, outside its format.
    measure: str = ""  # The id of the unit that they name there, such as `speed-knot`.
    is_regular: bool = False  # Whether nearly all training cells were numbers or dates. A model can say no others.

    def quantity(self, cell: str) -> Quantity | None:
        """Return a cell's number, unless it has a currency or a unit of its own."""
        quantity = read_quantity(cell, self.decimal_sign)
        return quantity if quantity and {quantity.currency, quantity.unit} <= {"", *self.units} else None

    def number_formats(self, language: Language) -> list[NumberFormat]:
        return [parse_number_format(format, language) for format in self.formats or () if self.kind != "date"]

    def date_formats(self) -> list[DateFormat]:
        return [parse_date_format(format) for format in self.formats or () if self.kind == "date"]

    def write(self, cell: str, format: Format, language: Language) -> str | None:
        """Return a cell in a format, or `None` if that cannot take it. An untyped column has only plain numbers."""
        if isinstance(format, DateFormat):
            return format.write(date, language) if (date := read_date(cell, self.date_order, language)) else None
        if self.formats is None and not (regex.fullmatch(PLAIN_NUMBER, cell) and regex.fullmatch(EXACT_NUMBER, cell)):
            return None
        return format.write(quantity, language) if (quantity := self.quantity(cell)) else None


NEW_COLUMN = Column(kind="name")  # How a column that training lacked is read.


class Table(BaseModel, frozen=True):
    """How a table's rows become the facts that a model reads."""

    columns: dict[str, Column]  # By relation.
    has_subject: bool = True
    subject_relation: str = ""  # If texts seldom name the subject, it is a cell like the others, under this relation.
    derived: dict[str, Derived] = {}  # By relation. Each may read those before it, and has an entry in `columns`.
    groups: Groups | None = None
    language_tag: str = UNDETERMINED  # For the names of months.
    headers: tuple[str, ...] = ()  # As in `Columns`.

    @property
    def language(self) -> Language:
        return get_language(self.language_tag)

    @property
    def conditions(self) -> dict[str, Derived]:
        """The learnt conditions, which texts say only in their wordings."""
        return {name: derived for name, derived in self.derived.items() if derived.wordings is not None}

    @property
    def wordings(self) -> dict[str, list[str]]:
        """The words for each case of a condition that has any, by the key of that fact."""
        return {
            join_key(name, case): words
            for name, derived in self.derived.items()
            for case, words in (derived.wordings or {}).items()
        }

    def column(self, relation: str) -> Column:
        return self.columns.get(relation, NEW_COLUMN)

    def sources(self, relation: str) -> set[str]:
        """Return the user's columns that a relation's value comes from."""
        if relation in self.derived:
            return {column for slot in self.derived[relation].slots for column in self.sources(slot)}
        return set(self.columns_of(relation))

    def columns_of(self, relation: str) -> tuple[str, ...]:
        """Return the two columns that may have a role such as "higher team". Any other relation is its own column."""
        pairs = self.groups.pairs if self.groups else {}
        return next((pair for key, pair in pairs.items() if relation in role_names(key)), (relation,))

    def columns_in(self, facts: Iterable[tuple[str, str, str]]) -> dict[str, str]:
        """Return the column that has each role, in the row with these facts."""
        if self.groups is None:
            return {}
        is_swapped = any(fact[1:] == self.groups.swapped_fact for fact in facts)
        return {role: column for column, role in self.groups.roles(is_swapped).items()}

    def facts(self, triples: Iterable[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
        """Return a row's facts: lists as their items, each value in its usual spelling, and no unknown cell.

        Grouped columns get the names of their roles, and the derived values follow.
        """
        facts = []
        for subject, relation, cell in triples:
            cells = [(relation, cell)]
            if not self.has_subject:
                cells += [(self.subject_relation, subject)] if self.subject_relation and subject != NO_SUBJECT else []
                subject = NO_SUBJECT
            facts += [(subject, name, value) for name, given in cells for value in self.values(name, given)]
        if facts and self.derived:
            row = self.row(facts)
            roles = self.groups.roles(self.groups.is_swapped(row)) if self.groups else {}
            facts = [(subject, roles.get(relation, relation), value) for subject, relation, value in facts]
            facts += [(facts[0][0], name, row.text(name)) for name in self.derived if row.text(name)]
        return list(dict.fromkeys(facts))

    def row(self, facts: Iterable[tuple[str, str, str]]) -> "Row":
        """Return the first value of each of a row's columns, of their roles, and of the derived values."""
        row = Row(self, {relation: value for _, relation, value in reversed(list(facts))})
        for column, role in self.groups.roles(self.groups.is_swapped(row)).items() if self.groups else ():
            row.cells[role] = row.text(column)
        for name, derived in self.derived.items():
            row.cells[name] = derived.value(row)
        return row

    def values(self, relation: str, cell: str) -> list[str]:
        """Return the values that one cell stands for."""
        column = self.column(relation)
        items = split_items(cell, column.separators) if column.separators else [cell]
        spelt = (column.spellings.get(item.lower(), "" if item.lower() in UNKNOWN_MARKERS else item) for item in items)
        return list(filter(None, spelt))


class Row:
    """One row's cells by their relations, each read as its column is."""

    def __init__(self, table: Table, cells: dict[str, str]) -> None:
        self.table, self.cells = table, cells

    def text(self, name: str) -> str:
        return self.cells.get(name, "")

    def number(self, name: str) -> Decimal | None:
        quantity = self.table.column(name).quantity(self.text(name))
        return quantity.number if quantity else None

    def date(self, name: str) -> Date | None:
        return read_date(self.text(name), self.table.column(name).date_order, self.table.language)


def separator_pattern(separators: str) -> str:
    """Return a pattern for any one of these characters."""
    return "|".join(f"[{separator}]" for separator in separators)


def split_items(cell: str, separators: str) -> list[str]:
    """Return the items of a list that stands in one cell."""
    if regex.fullmatch(BRACKETED, cell):
        cell = regex.sub(QUOTED_COMMA, ITEM_MARK, regex.sub(OUTER_BRACKETS, "", cell))
    items = regex.sub(separator_pattern(separators), ITEM_MARK, cell).split(ITEM_MARK)
    return [bare for item in items if (bare := regex.sub(BLANK_EDGES, "", item))]


def write_in_case(value: str, case: Case) -> str:
    """Return the value in lower case, or with a capital at the start of each word."""
    value = value.replace("_", " ") if case.startswith("spaced") else value
    if case.endswith("lower"):
        return value.lower()
    words = value.lower().split(" ")
    return " ".join(word[:1].upper() + word[1:] for word in words) if regex.fullmatch(ONE_CASE, value) else value


def said_name(relation: str, table: Table | None) -> list[str]:
    """Return the words by which a plain sentence names a relation, with the capitals of its column's header."""
    headers = (name for name in (table.headers if table else ()) if column_key(name) == column_key(relation))
    return name_phrase(next(headers, relation)).split(" ")

"""Infer each column's kind, and how its cells are read, from a table's rows and their texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import regex

from keras_dcnlg.analysis.alignment.markup import without_markup
from keras_dcnlg.analysis.alignment.mentions import align_mentions
from keras_dcnlg.analysis.alignment.words import text_key
from keras_dcnlg.analysis.columns.evidence import MOSTLY
from keras_dcnlg.config.sections import Columns
from keras_dcnlg.data.columns import named_relations
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.language.base import Language
from keras_dcnlg.values.cells import BRACKETED, NO, UNKNOWN_MARKERS, YES, Column, Kind, Table, split_items
from keras_dcnlg.values.dates import read_date
from keras_dcnlg.values.keys import relation_name
from keras_dcnlg.values.quantities import read_quantity
from keras_dcnlg.values.tokens import CELL_WORDS, words_of_cell

SAMPLED_ROWS, PARSED_CELLS, ALIGNED_ROWS = 3000, 400, 200  # The slower tests take smaller samples.
HALF = 0.5
MOST_CATEGORIES, ROWS_PER_CATEGORY = 50, 4  # With more values or fewer rows, their wordings cannot be learnt.
LEAST_LISTS = 0.05  # The share of a column's cells that must hold a separator.
MOVING_ITEMS = 0.2  # If this share of the later items stands first in another cell, commas probably separate a list.
LEAST_TAKEN_APART = 0.1  # Then only this share of the texts must join the items in their own way, and not half.
LONG_CELL = 4  # In words. A list's items are no longer, and a text's cells no shorter.
BORROWED = 0.15  # How much more of a cell's words its own text must have than another row's does.
SEPARATORS = ";|\n、；，,"
SAFE_SEPARATORS = ";|"  # These seldom stand inside a name.
# These mean unknown in some columns, but NA is also Namibia's code.
AMBIGUOUS_MARKERS = ("na", "none")
_FLAGS = {
    YES: ("yes", "y", "true", "t", "1", "1.0", "x", "✓", "✔", "on"),
    NO: ("no", "n", "false", "f", "0", "0.0", "✗", "✘", "off"),
}
_NUMBER = regex.compile(r"[-+−]?\p{Sc}? ?\d[\d.,\p{Zs}]*( ?[\p{Sc}%°\p{L}/²³]{1,12}\.?| ?\([^()]*\))?")
_CODE = regex.compile(r"0\d+|(?=.*\d)(?=.*[-_/\p{L}])\S+|\p{Lu}{2,4}|\S+://\S+|\S+@\S+")


class _Cell(NamedTuple):
    """A cell, with one of its row's references."""

    value: str
    text: str  # The reference's `text_key`.
    words: frozenset[str]

    def says(self, value: str) -> bool:
        return (key := text_key(value)) != "" and key in self.text

    @property
    def is_quoted(self) -> bool:
        """Whether the text has each of the cell's words whole. "In a" has only the letters of "N/A"."""
        words = CELL_WORDS.findall(self.value.lower())
        return bool(words) and self.words.issuperset(words)


def infer_table(examples: Sequence[Example], columns: Columns, language: Language, kinds: Mapping[str, Kind]) -> Table:
    """Return how the table's rows are to be read. `kinds` overrides the inferred kind of the columns that it names."""
    sample = evenly_spaced(examples, SAMPLED_ROWS)
    cells: defaultdict[str, list[_Cell]] = defaultdict(list)
    repeated, subjects = set(), []
    for number, example in enumerate(sample):
        text = without_markup(example.references[number % len(example.references)])
        blank = _Cell("", text_key(text), frozenset(CELL_WORDS.findall(text.lower())))
        subjects.append(blank._replace(value=example.triples[0].subject))
        for _, relation, value in example.triples:
            cells[relation].append(blank._replace(value=value))
        counts = Counter(triple.relation for triple in example.triples)
        repeated |= {relation for relation, count in counts.items() if count > 1}
    has_subject = columns.subject is not None and _names_subjects(sample, language)
    subject_relation = relation_name(columns.subject) if columns.subject and not has_subject else ""
    if subject_relation:
        cells[subject_relation] = subjects
    given = {
        relation: kind for name, kind in kinds.items() for relation in named_relations([name], list(cells), "--kind")
    }
    found = {name: _column(cells[name], given.get(name), name in repeated, language) for name in cells}
    return Table(
        columns=found,
        has_subject=has_subject,
        subject_relation=subject_relation,
        language_tag=language.tag,
        headers=columns.headers,
    )


def _names_subjects(examples: Sequence[Example], language: Language) -> bool:
    """Return whether most texts name their row's subject."""
    mentions = (
        align_mentions([example.triples[0].subject], without_markup(example.references[0]), language)
        for example in evenly_spaced(examples, ALIGNED_ROWS)
    )
    return _share(mentions) >= HALF


def _column(cells: Sequence[_Cell], kind: Kind | None, is_repeated: bool, language: Language) -> Column:
    # A marker that the texts repeat, such as a band called "Unknown", is a value after all.
    markers = [cell for cell in cells if cell.value.lower() in (*UNKNOWN_MARKERS, *AMBIGUOUS_MARKERS)]
    real = {
        cell.value.lower(): cell.value
        for cell in markers
        if _share(other.is_quoted for other in markers if other.value == cell.value) >= MOSTLY
    }
    cells = [cell for cell in cells if cell.value.lower() in real or cell.value.lower() not in UNKNOWN_MARKERS] or cells
    plain = [cell for cell in cells if cell.value.lower() not in (*UNKNOWN_MARKERS, *AMBIGUOUS_MARKERS)] or cells
    flags = {word: value for value, words in _FLAGS.items() for word in words}
    flags |= dict.fromkeys(language.yes_words, YES) | dict.fromkeys(language.no_words, NO)
    unknown = {marker: "" for marker in AMBIGUOUS_MARKERS if marker not in real}
    if kind == "flag" or (kind is None and _are_flags(plain, flags)):
        return Column(kind="flag", spellings=flags | unknown, is_closed=True)

    separators = _separators(cells, is_repeated, kind == "list") if kind in (None, "list") else ""
    if separators:
        cells = [cell._replace(value=item) for cell in cells for item in split_items(cell.value, separators)]
    counts = Counter(cell.value for cell in cells if cell.value.lower() not in UNKNOWN_MARKERS)
    spellings = {value.lower(): value for value, _ in reversed(counts.most_common())}  # The commonest wins.
    is_closed = len(spellings) <= min(MOST_CATEGORIES, len(cells) / ROWS_PER_CATEGORY)
    kind = kind or ("list" if separators else _kind_of_values(plain, is_closed, language))
    is_closed = kind == "category" or (kind == "list" and is_closed)
    if is_closed:
        # Beside "EU" it is a region. Beside "north", it is how R writes an empty cell.
        if spellings.get("na") == "NA" and _share(cell.value.isupper() for cell in plain) < HALF:
            del spellings["na"]
        unknown = {marker: "" for marker in unknown if marker not in spellings}
    return Column(
        kind=kind,
        separators=separators,
        spellings=(spellings if is_closed else {}) | ({} if kind == "code" else unknown) | real,
        is_closed=is_closed,
        lends_words=kind == "text" and _lend_words(cells),
    )


def _are_flags(cells: Sequence[_Cell], flags: Mapping[str, str]) -> bool:
    values = {cell.value.lower() for cell in cells}
    if not values <= flags.keys():
        return False
    # Single letters or digits may be counts of 0 and 1, or grades such as F. The texts copy those, and not flags.
    is_terse = all(len(value.removesuffix(".0")) == 1 and value.isascii() for value in values)
    is_copied = _share(cell.value.lower() in cell.words for cell in cells) >= HALF
    return not is_terse or (not is_copied and (values <= {"x", "y", "n"} or len(set(map(flags.get, values))) == 2))


def _separators(cells: Sequence[_Cell], is_repeated: bool, is_list: bool) -> str:
    """Return the characters between a list's items, or "" if the column holds no lists."""
    # New cells may also use a separator that no training cell has.
    unused = [sign for sign in SAFE_SEPARATORS + "," if not any(sign in cell.value for cell in cells)]
    for separator in SEPARATORS:
        having = [cell for cell in cells if separator in cell.value and not _NUMBER.fullmatch(cell.value)]
        if having and (is_list or _are_lists(having, cells, separator)):
            return "".join(dict.fromkeys([separator, *(sign for sign in unused if sign != ",")]))
    are_bracketed = _share(regex.fullmatch(BRACKETED, cell.value) for cell in cells) >= MOSTLY
    return "".join(unused) if is_repeated or is_list or are_bracketed else ""


def _are_lists(having: Sequence[_Cell], cells: Sequence[_Cell], separator: str) -> bool:
    """Return whether the cells that have a separator are lists. "Osvik, Norland" and a sentence are not."""
    rows = [split_items(cell.value, separator) for cell in having]
    are_short = _share(len(item.split()) <= LONG_CELL for row in rows for item in row) >= MOSTLY
    if len(having) < LEAST_LISTS * len(cells) or not are_short:
        return False
    if separator in SAFE_SEPARATORS or _share(regex.fullmatch(BRACKETED, cell.value) for cell in having) >= MOSTLY:
        return True
    firsts = {item for cell in cells for item in split_items(cell.value, separator)[:1]}
    moves = _share(item in firsts for row in rows for item in row[1:]) >= MOVING_ITEMS
    is_taken_apart = _share(
        not cell.says(cell.value) and all(map(cell.says, row)) for cell, row in zip(having, rows, strict=True)
    )
    return is_taken_apart >= (LEAST_TAKEN_APART if moves else HALF)


def _kind_of_values(cells: Sequence[_Cell], is_closed: bool, language: Language) -> Kind:
    def mostly(pattern: regex.Pattern[str]) -> bool:
        return _share(pattern.fullmatch(cell.value) for cell in cells) >= MOSTLY

    is_copied = _share(cell.says(cell.value) for cell in cells) >= HALF
    some = evenly_spaced(cells, PARSED_CELLS)
    dates = [read_date(cell.value, "dmy", language) or read_date(cell.value, "mdy", language) for cell in some]
    # A column of years is one of numbers, and 1998.5 is no May.
    has_months = _share(
        (date and date.month and not _NUMBER.fullmatch(cell.value)) or (date and date.day)
        for date, cell in zip(dates, some, strict=True)
    )
    if _share(dates) >= MOSTLY and has_months >= HALF:
        return "date"
    units = Counter(quantity.unit for cell in some if (quantity := read_quantity(cell.value)))
    has_one_unit = max(units.values(), default=0) >= MOSTLY * len(some)
    if (mostly(_NUMBER) or has_one_unit) and not any(regex.match(r"0\d", cell.value) for cell in cells):
        return "number"
    if is_closed:
        return "category"
    if mostly(_CODE) or all(cell.value.isdigit() for cell in cells):
        return "code"
    is_long = _share(len(words_of_cell(cell.value)) >= LONG_CELL for cell in cells) >= HALF
    return "text" if is_long and not is_copied else "name"


def _lend_words(cells: Sequence[_Cell]) -> bool:
    """Return whether a cell's words stand in its own text much more often than in another row's."""

    def used(texts: Sequence[_Cell]) -> float:
        return _share(
            word in text.words for cell, text in zip(cells, texts, strict=True) for word in words_of_cell(cell.value)
        )

    return used(cells) - used([*cells[len(cells) // 2 :], *cells[: len(cells) // 2]]) >= BORROWED


def _share(truths: Iterable[object]) -> float:
    found = [bool(truth) for truth in truths]
    return sum(found) / max(len(found), 1)

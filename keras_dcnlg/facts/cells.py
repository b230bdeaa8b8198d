"""What a table's column adds to a fact: its format, case, category and words, or why it is withheld."""

from collections.abc import Iterable

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import Vocabulary
from keras_dcnlg.tensors.ops import ints, is_one_of, numbered, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.cells import MOST_FORMATS, Column, Format, Table
from keras_dcnlg.values.derived import UNDEFINED
from keras_dcnlg.values.formats_tf import write_all_in_case, write_cells
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.quantities_tf import read_quantities
from keras_dcnlg.values.tokens_tf import words_of_cells

# Why a model is not given a fact: its format cannot take it; it cannot be worked out; or it goes with one like that.
UNFORMATTED, NOT_DEFINED, DEPENDENT = 1, 2, 3
PLAIN_DIGITS = 4  # Of a derived value that its format does not suit in a plain sentence.
_ACRONYM = r".*\pL\p{Lu}.*|.*\d.*"


class TypedCells:
    """Holds the formats of a vocabulary's columns, or the number styles of its relations."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._table, self._language = vocabulary.table or Table(columns={}), vocabulary.language
        formats: dict[str, list[Format]] = {name: [one.as_format()] for name, one in vocabulary.number_styles.items()}
        for name, column in self._table.columns.items():
            if column.formats:
                formats[name] = [*column.number_formats(self._language), *column.date_formats()]
        self._formats = {
            name: [self._plain(name, own[0]), *own, *[None] * (MOST_FORMATS - len(own))]
            for name, own in formats.items()
        }

    def __call__(self, objects: tf.Tensor, relations: tf.Tensor, known: tf.Tensor) -> tuple[tf.Tensor, Facts]:
        """Return each object in its first format, or ""; and the fields `plain_text`, `other_formats` and `withheld`.

        `known` marks the objects that training often had.
        """
        written = tf.fill([tf.shape(objects)[0], tf.shape(objects)[1], 1 + MOST_FORMATS], "")
        if self._formats:
            written = write_cells(objects, relations, self._formats, self._table.columns, self._language)
        # Where the usual format cannot take a number, as an ordinal cannot take 2.5, another may.
        first = written[..., 1]
        for place in range(2, 1 + MOST_FORMATS):
            first = tf.where(first == "", written[..., place], first)
        withheld = tf.where(self._are_unformatted(objects, relations, (first == "") & ~known), UNFORMATTED, 0)
        for name, derived in self._table.derived.items():
            is_undefined = (relations == name) & (objects == UNDEFINED)
            is_dependent = tf.reduce_any(is_undefined, axis=1, keepdims=True) & is_one_of(relations, derived.dependents)
            withheld = tf.where(
                is_undefined, NOT_DEFINED, tf.where(is_dependent & (withheld == 0), DEPENDENT, withheld)
            )
        return first, {"plain_text": written[..., 0], "other_formats": written[..., 2:], "withheld": withheld}

    def _plain(self, name: str, format: Format) -> Format:
        """Return the format for a plain sentence, which has no words to say a sign or another unit."""
        if not isinstance(format, NumberFormat):
            return format
        if format.factor == 1 or format.is_percent:
            return format._replace(is_unsigned=False)
        return NumberFormat(point=format.point, digits=PLAIN_DIGITS * (name in self._table.derived))

    def _are_unformatted(self, objects: tf.Tensor, relations: tf.Tensor, is_odd: tf.Tensor) -> tf.Tensor:
        """Return which odd cells would be false in a number's or a date's place.

        One with a currency or a unit of its own can stand there as it is, unless texts add a unit to it. So can
        digits that no format rewrites, such as 007.
        """
        regular: dict[str, Column] = {name: one for name, one in self._table.columns.items() if one.is_regular}
        if not regular:
            return tf.zeros_like(is_odd)
        bare = [name for name, one in regular.items() if one.kind == "number" and not one.unit_word]
        quantities = read_quantities(tf.where(is_odd & is_one_of(relations, bare), objects, ""))
        has_own_unit = quantities.number.is_defined & (quantities.currency + quantities.unit != "")
        numbers = [name for name, one in regular.items() if one.kind == "number"]
        is_digits = is_one_of(relations, numbers) & tf.strings.regex_full_match(objects, "[0-9]+")
        return is_odd & is_one_of(relations, regular) & ~has_own_unit & ~is_digits


class CellFeatures:
    """Holds what a vocabulary knows of each column as lookup tables."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._columns = vocabulary.table.columns if vocabulary.table else {}
        self._groups = vocabulary.table.groups if vocabulary.table else None
        self._cases = list(dict.fromkeys(vocabulary.cases.values()))
        with tf.init_scope():
            self._case_of = string_table(
                {name: 1 + self._cases.index(one) for name, one in vocabulary.cases.items()}, 0
            )
            self._column_of = string_table(numbered(self._columns, 1), 0)
            self._uncopied = string_table(dict.fromkeys(vocabulary.uncopied, 1), 0)
        self.tables = [self._case_of, self._column_of, self._uncopied]

    def cased(self, objects: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        """Return each object in its relation's letter case."""
        cases, written = self._case_of.lookup(relations), objects
        for number, case in enumerate(self._cases, 1):
            written = tf.where(cases == number, write_all_in_case(objects, case), written)
        return written

    def columns(self, objects: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        """Return each fact's relation as the user knows it: for a role, the column that has it in this row."""
        if self._groups is None:
            return relations
        name, swapped = self._groups.swapped_fact
        is_swapped, columns = tf.reduce_any((relations == name) & (objects == swapped), 1, keepdims=True), relations
        for way in (False, True):
            for column, role in self._groups.roles(way).items():
                columns = tf.where((relations == role) & (is_swapped == way), column, columns)
        return columns

    def __call__(self, facts: Facts) -> Facts:
        """Return the fields `category`, `follows`, `uncopied` and `cell_text`."""
        relations, objects, columns = facts["relation_name"], facts["value"][..., 1], self._columns.values()
        column = self._column_of.lookup(relations)

        def where_column(truths: Iterable[bool]) -> tf.Tensor:
            return tf.gather([False, *truths], column)

        words = tf.zeros_like(objects[..., None][..., :0])
        if any(one.lends_words for one in columns):
            cells = tf.where(where_column(one.lends_words for one in columns), objects, "")
            words = words_of_cells(tf.reshape(cells, [-1]))
            words = tf.where(
                tf.strings.regex_full_match(words, _ACRONYM), words, tf.strings.lower(words, encoding="utf-8")
            )
            words = tf.reshape(words, [tf.shape(cells)[0], tf.shape(cells)[1], tf.shape(words)[1]])
        before = tf.pad(relations[:, :-1], [[0, 0], [1, 0]], constant_values="")
        return {
            "category": facts["identity"][..., 1] * ints(where_column(one.is_closed for one in columns)),
            "follows": ints(where_column(one.kind == "list" for one in columns) & (relations == before)),
            "uncopied": self._uncopied.lookup(facts["fact"]),
            "cell_text": words,
        }

"""What a table's column adds to a fact: its format, case, category and words, or why it is withheld."""

from collections.abc import Callable

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN, Vocabulary
from keras_dcnlg.tensors.ops import ints, is_one_of, numbered, string_table
from keras_dcnlg.tensors.types import Facts
from keras_dcnlg.values.cells import CASES, MOST_FORMATS, Column, Format, Table
from keras_dcnlg.values.derived import UNDEFINED
from keras_dcnlg.values.derived_tf import renamed
from keras_dcnlg.values.formats_tf import write_all_in_case, write_cells
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.quantities_tf import read_quantities
from keras_dcnlg.values.tokens_tf import words_of_cells

# Why a fact is withheld from a model: no format can take it; it cannot be worked out; or it is said only with a value
# that cannot be worked out.
UNFORMATTED, NOT_DEFINED, DEPENDENT = 1, 2, 3
PLAIN_DIGITS = 4  # The significant digits of a derived value in a plain sentence that cannot use its format.
_ACRONYM = r".*\pL\p{Lu}.*|.*\d.*"


class CellFeatures:
    """Holds what a vocabulary knows of each column. For triples, that is only each relation's number format."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._table, self._language = vocabulary.table or Table(columns={}), vocabulary.language
        self._cases = vocabulary.cases
        learnt = {name: list[Format]([style.as_format()]) for name, style in vocabulary.number_styles.items()}
        for name, column in self._table.columns.items():
            if column.formats:
                learnt[name] = [*column.number_formats(self._language), *column.date_formats()]
        self._formats = {
            name: [self._plain_format(name, formats[0]), *formats, *[None] * (MOST_FORMATS - len(formats))]
            for name, formats in learnt.items()
        }
        with tf.init_scope():
            self._column_ids = string_table(numbered(self._table.columns, 1), 0)
            self._uncopied = string_table(dict.fromkeys(vocabulary.uncopied, 1), 0)
        self.tables = [self._column_ids, self._uncopied]

    def __call__(self, facts: Facts) -> tuple[tf.Tensor, Facts]:
        """Return each object in its column's usual format or letter case, and the fields that columns add."""
        relations, objects, identity = facts["relation_name"], facts["value"][..., 1], facts["identity"][..., 1]
        written = tf.fill([tf.shape(objects)[0], tf.shape(objects)[1], 1 + MOST_FORMATS], "")
        if self._formats:
            written = write_cells(objects, relations, self._formats, self._table.columns, self._language)
        plain, usual, *others = tf.unstack(written, 1 + MOST_FORMATS, axis=-1)
        for other in others:  # Where the usual format cannot take a number, as an ordinal cannot take 2.5, another may.
            usual = tf.where(usual == "", other, usual)
        before = tf.pad(relations[:, :-1], [[0, 0], [1, 0]], constant_values="")
        return tf.where(usual == "", self._in_case(objects, relations), usual), {
            "plain_text": plain,
            "other_formats": written[..., 2:],
            "withheld": self._withheld(objects, relations, is_odd=(usual == "") & (identity <= UNKNOWN)),
            "column": self._columns(objects, relations),
            "category": identity * ints(self._where(relations, lambda column: column.is_closed)),
            "follows": ints(self._where(relations, lambda column: column.kind == "list") & (relations == before)),
            "uncopied": self._uncopied.lookup(facts["fact"]),
            "cell_text": self._lent_words(objects, relations),
        }

    def _where(self, relations: tf.Tensor, test: Callable[[Column], bool]) -> tf.Tensor:
        """Return whether each relation's column passes a test."""
        return tf.gather([False, *map(test, self._table.columns.values())], self._column_ids.lookup(relations))

    def _plain_format(self, name: str, format: Format) -> Format:
        """Return the format for a plain sentence, which has no words to say a sign or another unit."""
        if not isinstance(format, NumberFormat):
            return format
        if format.factor == 1 or format.is_percent:
            return format._replace(is_unsigned=False)
        return NumberFormat(point=format.point, digits=PLAIN_DIGITS * (name in self._table.derived))

    def _in_case(self, objects: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        written = objects
        for case in CASES:
            if names := [name for name, usual in self._cases.items() if usual == case]:
                written = tf.where(is_one_of(relations, names), write_all_in_case(objects, case), written)
        return written

    def _withheld(self, objects: tf.Tensor, relations: tf.Tensor, is_odd: tf.Tensor) -> tf.Tensor:
        """Return why each fact is withheld, or 0. An odd cell fits no format, and was not common in training."""
        withheld = tf.zeros_like(objects, tf.int32)
        if any(column.is_regular for column in self._table.columns.values()):
            # Two kinds of odd cell are true in a number's place: digits such as 007, and a number with its own
            # currency or unit, unless texts put another unit after it.
            is_number = self._where(relations, lambda column: column.kind == "number")
            is_bare = is_number & self._where(relations, lambda column: not column.unit_word)
            quantities = read_quantities(tf.where(is_odd & is_bare, objects, ""))
            is_true = quantities.number.is_defined & (quantities.currency + quantities.unit != "")
            is_true |= is_number & tf.strings.regex_full_match(objects, "[0-9]+")
            is_regular = self._where(relations, lambda column: column.is_regular)
            withheld = tf.where(is_odd & is_regular & ~is_true, UNFORMATTED, 0)
        for name, derived in self._table.derived.items():
            is_undefined = (relations == name) & (objects == UNDEFINED)
            is_dependent = tf.reduce_any(is_undefined, axis=1, keepdims=True) & is_one_of(relations, derived.dependents)
            withheld = tf.where(is_dependent & (withheld == 0), DEPENDENT, withheld)
            withheld = tf.where(is_undefined, NOT_DEFINED, withheld)
        return withheld

    def _columns(self, objects: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        """Return each fact's relation as the user knows it: for a role, the column that has it in this row."""
        if (groups := self._table.groups) is None:
            return relations
        name, swapped = groups.swapped_fact
        is_swapped = tf.reduce_any((relations == name) & (objects == swapped), axis=1, keepdims=True)
        return renamed(relations, is_swapped, groups, to_roles=False)

    def _lent_words(self, objects: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        """Return `[batch, facts, words]`: the words that a model may copy from inside a long cell."""
        if not any(column.lends_words for column in self._table.columns.values()):
            return tf.zeros_like(objects[..., None][..., :0])
        cells = tf.where(self._where(relations, lambda column: column.lends_words), objects, "")
        words = words_of_cells(tf.reshape(cells, [-1]))
        words = tf.where(tf.strings.regex_full_match(words, _ACRONYM), words, tf.strings.lower(words, encoding="utf-8"))
        return tf.reshape(words, [tf.shape(cells)[0], tf.shape(cells)[1], tf.shape(words)[1]])

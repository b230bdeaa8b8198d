"""Write the cells of many columns at once, in their formats and letter cases: `Column.write` in the graph."""

from collections.abc import Mapping, Sequence

import tensorflow as tf

from keras_dcnlg.language.base import Language
from keras_dcnlg.tensors.ops import ints, joined_rows
from keras_dcnlg.values.cells import NEW_COLUMN, ONE_CASE, Case, Column, Format
from keras_dcnlg.values.dates import DateFormat
from keras_dcnlg.values.dates_tf import read_dates, write_dates
from keras_dcnlg.values.number_formats import EXACT_NUMBER, PLAIN_NUMBER, NumberFormat
from keras_dcnlg.values.number_formats_tf import write_numbers
from keras_dcnlg.values.quantities_tf import read_quantities


def write_cells(
    cells: tf.Tensor,
    names: tf.Tensor,
    formats: Mapping[str, Sequence[Format | None]],
    columns: Mapping[str, Column],
    language: Language,
) -> tf.Tensor:
    """Return `[..., formats]`: each cell in each format of its name; "" where there is none, or it cannot take it.

    Every name has equally many formats, some of which may be `None`. Of an untyped column, only plain numbers are read.
    """
    (width,) = set(map(len, formats.values()))
    named_columns = [columns.get(name, NEW_COLUMN) for name in formats]
    is_named = names[..., None] == list(formats)
    column_ids = tf.argmax(ints(is_named), axis=-1, output_type=tf.int32)
    written = tf.fill(tf.concat([tf.shape(cells), [width]], 0), "")
    for kind, write in ((NumberFormat, _write_numbers), (DateFormat, _write_dates)):
        of_kind = [format for row in formats.values() for format in row if isinstance(format, kind)]
        if distinct := list(dict.fromkeys(of_kind)):
            ids = [[distinct.index(format) if format in distinct else -1 for format in row] for row in formats.values()]
            which = tf.where(tf.reduce_any(is_named, axis=-1, keepdims=True), tf.gather(ids, column_ids), -1)
            places = tf.where(which >= 0)
            chosen, chosen_ids = (tf.gather_nd(tensor, places[:, :-1]) for tensor in (cells, column_ids))
            texts = write(chosen, chosen_ids, named_columns, tf.gather_nd(which, places), distinct, language)
            written = tf.tensor_scatter_nd_update(written, places, texts)
    return tf.ensure_shape(written, [*cells.shape, width])


def _write_numbers(
    cells: tf.Tensor, column_ids: tf.Tensor, columns: list[Column], which: tf.Tensor, formats: list, language: Language
) -> tf.Tensor:
    quantities = read_quantities(cells, tf.gather([column.decimal_sign == "," for column in columns], column_ids))
    width = 1 + max(len(column.units) for column in columns)
    units = tf.gather([[*column.units, *[""] * width][:width] for column in columns], column_ids)
    is_read = tf.gather([column.formats is not None for column in columns], column_ids)
    is_read |= tf.strings.regex_full_match(cells, PLAIN_NUMBER) & tf.strings.regex_full_match(cells, EXACT_NUMBER)
    for unit in (quantities.currency, quantities.unit):
        is_read &= tf.reduce_any(unit[:, None] == units, axis=1)
    return tf.where(is_read, write_numbers(quantities, which, formats, language), "")


def _write_dates(
    cells: tf.Tensor, column_ids: tf.Tensor, columns: list[Column], which: tf.Tensor, formats: list, language: Language
) -> tf.Tensor:
    dates = read_dates(cells, tf.gather([column.date_order for column in columns], column_ids), language)
    return write_dates(dates, which, formats, language)


def write_all_in_case(values: tf.Tensor, case: Case) -> tf.Tensor:
    """Return strings of any shape in lower case, or with a capital at the start of each word."""
    values = tf.strings.regex_replace(values, "_", " ") if case.startswith("spaced") else values
    lowered = tf.strings.lower(values, encoding="utf-8")
    if case.endswith("lower"):
        return lowered
    words = tf.strings.split(tf.reshape(lowered, [-1]), " ")
    # The join's own separator would lose a space at the start of a value, so each word brings its space.
    spaced = joined_rows(words.with_flat_values(" " + capitalised(words.flat_values)))
    titled = tf.strings.substr(spaced, 1, -1)
    return tf.where(tf.strings.regex_full_match(values, ONE_CASE), tf.reshape(titled, tf.shape(values)), values)


def capitalised(texts: tf.Tensor) -> tf.Tensor:
    """Return each string with its first letter in upper case."""
    initial = tf.strings.regex_replace(texts, r"(?s)^(.).*", r"\1")
    rest = tf.strings.regex_replace(texts, r"(?s)^.", "", replace_global=False)
    return tf.strings.upper(initial, encoding="utf-8") + rest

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
    own = [columns.get(name, NEW_COLUMN) for name in formats]
    is_named = names[..., None] == list(formats)
    owner = tf.argmax(ints(is_named), axis=-1, output_type=tf.int32)
    written = tf.fill(tf.concat([tf.shape(cells), [width]], 0), "")
    for kind in (NumberFormat, DateFormat):
        if distinct := list(dict.fromkeys(one for row in formats.values() for one in row if isinstance(one, kind))):
            ids = [[distinct.index(one) if isinstance(one, kind) else -1 for one in row] for row in formats.values()]
            which = tf.where(tf.reduce_any(is_named, axis=-1, keepdims=True), tf.gather(ids, owner), -1)
            places = tf.where(which >= 0)
            chosen = [tf.gather_nd(cells, places[:, :-1]), tf.gather_nd(owner, places[:, :-1])]
            write = _numbers if kind is NumberFormat else _dates
            texts = write(*chosen, tf.gather_nd(which, places), distinct, own, language)  # type: ignore[call-arg]
            written = tf.tensor_scatter_nd_update(written, places, texts)
    return tf.ensure_shape(written, [*cells.shape, width])


def _numbers(
    cells: tf.Tensor, owner: tf.Tensor, which: tf.Tensor, formats: list, columns: list[Column], language: Language
) -> tf.Tensor:
    quantities = read_quantities(cells, tf.gather([one.decimal_sign == "," for one in columns], owner))
    width = 1 + max(len(one.units) for one in columns)
    units = tf.gather([[*one.units, *[""] * width][:width] for one in columns], owner)
    is_read = tf.gather([one.formats is not None for one in columns], owner)
    is_read |= tf.strings.regex_full_match(cells, PLAIN_NUMBER) & tf.strings.regex_full_match(cells, EXACT_NUMBER)
    for unit in (quantities.currency, quantities.unit):
        is_read &= tf.reduce_any(unit[:, None] == units, axis=1)
    return tf.where(is_read, write_numbers(quantities, which, formats, language), "")


def _dates(
    cells: tf.Tensor, owner: tf.Tensor, which: tf.Tensor, formats: list, columns: list[Column], language: Language
) -> tf.Tensor:
    dates = read_dates(cells, tf.gather([one.date_order for one in columns], owner), language)
    return write_dates(dates, which, formats, language)


def write_all_in_case(values: tf.Tensor, case: Case) -> tf.Tensor:
    """Return strings of any shape in lower case, or with a capital at the start of each word."""
    lowered = tf.strings.lower(values, encoding="utf-8")
    if case == "lower":
        return lowered
    words = tf.strings.split(tf.reshape(lowered, [-1]), " ")
    # As a separator, a space at the start would be lost.
    spaced = joined_rows(words.with_flat_values(" " + capitalised(words.flat_values)))
    titled = tf.strings.substr(spaced, 1, -1)
    return tf.where(tf.strings.regex_full_match(values, ONE_CASE), tf.reshape(titled, tf.shape(values)), values)


def capitalised(texts: tf.Tensor) -> tf.Tensor:
    """Return each string with its first letter in upper case."""
    initial = tf.strings.regex_replace(texts, r"(?s)^(.).*", r"\1")
    rest = tf.strings.regex_replace(texts, r"(?s)^.", "", replace_global=False)
    return tf.strings.upper(initial, encoding="utf-8") + rest

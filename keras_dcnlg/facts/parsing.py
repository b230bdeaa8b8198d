"""Parse request strings to triples, in the graph.

`parse_requests` reads lines of triples, and `RowParser` reads a table's records. A bad row gets an error and a stand-in
triple, so that it cannot disturb the other rows of its batch.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.config import Columns, DataConfig
from keras_dcnlg.data import Triple
from keras_dcnlg.tensors.ops import (
    into_rows,
    ints,
    is_first,
    is_one_of,
    masked,
    on_distinct,
    row_ids,
    string_table,
    take,
)
from keras_dcnlg.values.cells import NO_SUBJECT, Table
from keras_dcnlg.values.cells_tf import CellReader
from keras_dcnlg.values.derived_tf import with_derived
from keras_dcnlg.values.keys import column_key
from keras_dcnlg.values.keys_tf import column_keys, new_relation_names

_BLANKS = r"[\s\v\x{1c}-\x{1f}\x{85}\p{Z}]+"  # What Python's `strip` removes.
# An escaped backslash or bar is hidden behind a line feed, which no line has, until the line has been split.
_MARKS = ((r"\\\\", "\nb"), (r"\\\|", "\np"))
_UNESCAPING = (("\np", "|"), (r"\\n", "\nn"), ("\nb", r"\\"), ("\nn", "\n"))
NOTHING_TO_SAY = (
    "the row has nothing to say: each cell means unknown, or is in a column that training lacked. Add a value."
)
PLACEHOLDER = r"\[[A-Z_]+\]"  # It stands for a thing that has no name.
LONGEST_ACRONYM = 4  # A longer word in capitals, such as HEIGHT, is put in lower case.


class Lines(NamedTuple):
    """The lines of all the requests in a batch, and each request's error."""

    parts: tf.Tensor  # [lines, parts]
    rows: tf.Tensor  # [lines]: the request that each came from
    numbers: tf.Tensor  # [lines]: its number there, from 1
    error: tf.Tensor  # [batch], "" where the row is fine so far

    def failing(self, rows: tf.Tensor, message: str | tf.Tensor) -> "Lines":
        """Note an error for these `[batch]` rows. A row keeps its first."""
        return self._replace(error=tf.where(rows & (self.error == ""), message, self.error))

    def failing_at(self, lines: tf.Tensor, cause: str) -> "Lines":
        """Note an error for each row that has a marked line. The message names the first such line."""
        numbers = tf.where(lines, self.numbers, tf.int32.max)
        first = tf.math.unsorted_segment_min(numbers, self.rows, tf.size(self.error))
        return self.failing(first < tf.int32.max, "line " + tf.as_string(first) + f" {cause}")

    def count(self, lines: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[batch]`: how many lines each row has, or how many of them are marked."""
        ones = tf.ones_like(self.rows) if lines is None else ints(lines)
        return tf.math.unsorted_segment_sum(ones, self.rows, tf.size(self.error))

    def only(self, lines: tf.Tensor) -> "Lines":
        return Lines(*masked((self.parts, self.rows, self.numbers), lines), self.error)


def split_lines(requests: tf.Tensor, names: tuple[str, ...], max_bytes: int, may_be_empty: bool = False) -> Lines:
    """Split each line into the parts that `names` lists, and unescape them. Blank lines are dropped."""
    form = f"Write each line as: {' | '.join(names)}"
    too_long = f"the input is over the limit of {max_bytes} bytes (data.max_request_bytes). Split it."
    error = tf.where(tf.strings.length(requests) > max_bytes, too_long, "")
    requests = tf.where(error == "", requests, "")
    valid = tf.strings.unicode_transcode(requests, "UTF-8", "UTF-8") == requests
    error = tf.where(valid, error, "the input is not valid UTF-8. Encode it as UTF-8.")
    ragged = tf.strings.split(tf.strings.regex_replace(tf.where(valid, requests, ""), "^\ufeff", ""), "\n")

    rows = row_ids(ragged)
    numbers = tf.range(tf.size(rows)) - ints(tf.gather(ragged.row_splits, rows)) + 1
    filled = ~tf.strings.regex_full_match(ragged.flat_values, f"({_BLANKS})?")
    lines = Lines(ragged.flat_values, rows, numbers, error)
    lines = lines.failing((lines.count(filled) == 0) & (not may_be_empty), f"the input is empty. {form}").only(filled)

    marked = lines.parts
    for escape, mark in _MARKS:
        marked = tf.strings.regex_replace(marked, escape, mark)
    split = tf.raw_ops.StringSplitV2(input=marked, sep="|", maxsplit=len(names) - 1)
    parts = tf.tensor_scatter_nd_update(tf.fill([tf.size(marked), len(names)], ""), split.indices, split.values)
    counts = tf.math.unsorted_segment_max(split.indices[:, 1], split.indices[:, 0], tf.size(marked)) + 1
    lines = lines.failing_at(counts < len(names), f"has too few parts. {form}")
    return lines._replace(parts=on_distinct(_unescaped, parts))


def _unescaped(parts: tf.Tensor) -> tf.Tensor:
    for escape, character in _UNESCAPING:
        parts = tf.strings.regex_replace(parts, escape, character)
    return tf.strings.regex_replace(parts, f"^{_BLANKS}|{_BLANKS}$", "")


class CellFilter:
    """Turns a table's cells into facts, and adds the derived ones.

    Args:
        table: The run's table.
        sayable: The relations that are kept.
        exact: Those whose values keep their spelling.
        only: If not empty, the only columns to say. The columns that they are worked out from are read, but not kept.
    """

    def __init__(self, table: Table, sayable: Iterable[str], exact: Collection[str], only: Collection[str]) -> None:
        self._table, self._reader, self.sayable = table, CellReader(table, exact), set(map(column_key, sayable))
        self._read = sorted({column_key(source) for name in only for source in table.sources(name)})
        kept = self.sayable - (set(self._read) - set(map(column_key, only)))
        with tf.init_scope():
            self._kept = string_table(dict.fromkeys(sorted(kept), 1), 0)
        self.tables = [*self._reader.tables, self._kept]

    def __call__(self, lines: Lines) -> Lines:
        parts, origin = self._reader(lines.parts)
        lines = Lines(parts, tf.gather(lines.rows, origin), tf.gather(lines.numbers, origin), lines.error)
        if self._read:
            lines = lines.only(is_one_of(column_keys(parts[:, 1]), self._read))
        if self._table.derived:
            parts, rows = with_derived(self._table, lines.parts, lines.rows, tf.size(lines.error))
            lines = Lines(parts, rows, 0 * rows, lines.error)  # No later error names a line.
        lines = lines.only(self._kept.lookup(column_keys(lines.parts[:, 1])) > 0)
        return lines.failing(lines.count() == 0, NOTHING_TO_SAY)


class Respeller:
    """Rewrites `[triples, 3]` strings, so that `BIRTH_PLACE` is the run's `birthPlace`, and a placeholder has no name.

    Args:
        relations: The run's relations, the commonest first.
        words: The run's words. A new relation in capitals is put in lower case if it is one of these, or is long.
    """

    def __init__(self, relations: Iterable[str], words: Iterable[str] = ()) -> None:
        relations = list(relations)
        spellings = {word.upper(): word for word in words if word.islower() and len(word) <= LONGEST_ACRONYM}
        with tf.init_scope():
            self._by_key = string_table({column_key(name): name for name in reversed(relations)}, "")
            self._as_given = string_table(spellings | {name: name for name in relations}, "")
        self.tables = [self._by_key, self._as_given]

    def __call__(self, parts: tf.Tensor) -> tf.Tensor:
        subjects, relations, objects = tf.unstack(parts, 3, axis=-1)
        subjects, objects = (
            tf.where(tf.strings.regex_full_match(values, PLACEHOLDER), NO_SUBJECT, values)
            for values in (subjects, objects)
        )
        return tf.stack([subjects, on_distinct(self._respelt, relations), objects], axis=-1)

    def _respelt(self, names: tf.Tensor) -> tf.Tensor:
        is_shouted = tf.strings.regex_full_match(names, rf"\P{{Ll}}*\p{{Lu}}{{{LONGEST_ACRONYM + 1}}}\P{{Ll}}*")
        new = tf.where(is_shouted, tf.strings.lower(names, encoding="utf-8"), names)
        given, alike = self._as_given.lookup(names), self._by_key.lookup(column_keys(names))
        return tf.where((alike != "") & (given != names), alike, tf.where(given != "", given, new))


def usual_spellings(relations: Iterable[str]) -> list[str]:
    """Return the commonest spelling of each relation."""
    return list({column_key(name): name for name, _ in reversed(Counter(relations).most_common())}.values())


class Parsed(NamedTuple):
    """Each request's triples and its error."""

    parts: tf.Tensor  # [batch, triples, 3], padded with ""
    error: tf.Tensor  # [batch], "" where the row is fine


def parse_requests(
    requests: tf.Tensor, config: DataConfig, cells: CellFilter | None = None, respell: Respeller | None = None
) -> Parsed:
    """Split requests of `subject | relation | object` lines."""
    lines = split_lines(requests, Triple._fields, config.max_request_bytes)
    lines = lines._replace(parts=respell(lines.parts)) if respell else lines
    incomplete = tf.reduce_any(lines.parts == "", axis=-1)
    lines = lines.failing_at(incomplete, "has an empty part. Fill it in, or remove the line.")
    return _collect_triples(lines, config, cells)


def _collect_triples(lines: Lines, config: DataConfig, cells: CellFilter | None = None) -> Parsed:
    """Return each row's distinct triples, sorted if `config.sort_triples`."""
    if cells:
        lines = cells(lines)
    too_many = f"the input is over the limit of {config.max_triples} triples (data.max_triples). Split it."
    lines = lines.failing(lines.count() > config.max_triples, too_many)
    lines = lines.only(tf.gather(lines.error == "", lines.rows))
    padded = into_rows(lines.parts, lines.rows, tf.size(lines.error), "")
    stand_in = (lines.error != "")[:, None, None] & (tf.range(tf.shape(padded)[1]) == 0)[None, :, None]
    return Parsed(_distinct(tf.where(stand_in, "?", padded), config.sort_triples, cells is not None), lines.error)


def pad_triples(
    inputs: Sequence[Sequence[tuple[str, str, str]]],
    config: DataConfig,
    by_column: bool = False,
    respell: Respeller | None = None,
) -> tf.Tensor:
    """Return the `parts` that `parse_requests` would give for these inputs, without the cost of splitting strings."""
    parts = tf.reshape(tf.constant([part for triples in inputs for triple in triples for part in triple]), [-1, 3])
    parts = respell(parts) if respell else parts
    padded = tf.RaggedTensor.from_row_lengths(parts, list(map(len, inputs)), validate=False).to_tensor("")
    return _distinct(padded, config.sort_triples, by_column)


def _distinct(parts: tf.Tensor, sort: bool, by_column: bool) -> tf.Tensor:
    """Drop repeated triples, and sort the rest. Sorted `by_column`, a list's items keep their order."""
    joined = tf.strings.reduce_join(tf.as_string(tf.strings.length(parts)) + ":" + parts, axis=-1)
    index = tf.range(tf.shape(parts)[1])
    keep = (parts[..., 0] != "") & is_first(joined)
    if sort:  # TensorFlow cannot sort strings, and any order that depends only on the triples will do.
        rank = tf.strings.to_hash_bucket_fast(parts[..., 1] if by_column else joined, 2**62)
    else:
        rank = tf.cast(tf.size(index) - index, tf.int64)
    order = tf.argsort(tf.where(keep, rank, -1), direction="DESCENDING", stable=True)
    return take(tf.where(keep[..., None], parts, ""), order)


class RowParser:
    """Turns `[batch]` strings of `column | value` lines into triples, as the run read its table."""

    def __init__(self, columns: Columns, config: DataConfig, cells: CellFilter | None = None) -> None:
        self.columns, self.config, self.cells = columns, config, cells
        self.table = string_table({column_key(relation): relation for relation in reversed(columns.relations)}, "")

    def __call__(self, records: tf.Tensor) -> Parsed:
        lines = split_lines(records, ("column", "value"), self.config.max_request_bytes)
        lines = lines.only(lines.parts[:, 1] != "")
        column, value = lines.parts[:, 0], lines.parts[:, 1]
        lines = lines.failing_at(column == "", "names no column. Write each line as: column | value")

        key = column_keys(column)
        known = self.table.lookup(key)
        relation = tf.where(known != "", known, new_relation_names(column))

        lines, subjects = self._subjects(lines, key)
        about = self.columns.subject
        unsaid = [column_key(name) for name in (about or "", *self.columns.text, *self.columns.ignore)]
        is_fact = ~is_one_of(key, unsaid)
        nothing = f"the record has nothing to say about its '{about}'" if about else "the record has nothing to say"
        lines = lines.failing(lines.count(is_fact) == 0, f"{nothing}. Add a value.")
        triples = tf.stack([tf.gather(subjects, lines.rows), relation, value], axis=-1)
        return _collect_triples(lines._replace(parts=triples).only(is_fact), self.config, self.cells)

    def _subjects(self, lines: Lines, keys: tf.Tensor) -> tuple[Lines, tf.Tensor]:
        """Return the lines and each row's subject. A row that should have exactly one, and has not, gets an error."""
        about, count = self.columns.subject, tf.size(lines.error)
        if about is None:
            return lines, tf.fill([count], NO_SUBJECT)
        is_subject = keys == column_key(about)
        no_subject = f"the record needs one value for '{about}', which the text is about. Give one line: {about} | ..."
        subjects = tf.strings.unsorted_segment_join(tf.where(is_subject, lines.parts[:, 1], ""), lines.rows, count)
        return lines.failing(lines.count(is_subject) != 1, no_subject), subjects

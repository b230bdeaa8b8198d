"""Requests as lines of bar-separated parts, with an error for each row that is not."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.tensors.ops import ints, masked, on_distinct
from keras_dcnlg.tensors.ragged import row_ids

_BLANKS = r"[\s\v\x{1c}-\x{1f}\x{85}\p{Z}]+"  # What Python's `strip` removes.
# A line has no line feed in it, so one can mark what is already unescaped until the other escapes are done.
_MARKS = ((r"\\\\", "\nb"), (r"\\\|", "\np"))
_UNESCAPING = (("\np", "|"), (r"\\n", "\nn"), ("\nb", r"\\"), ("\nn", "\n"))


class Lines(NamedTuple):
    parts: tf.Tensor  # [lines, parts]
    rows: tf.Tensor  # [lines]: the request that each came from
    numbers: tf.Tensor  # [lines]: its number there, from 1
    error: tf.Tensor  # [batch], "" where the row is fine so far

    def failing(self, rows: tf.Tensor, message: str | tf.Tensor) -> "Lines":
        """Note an error for these `[batch]` rows. A row keeps its first."""
        return self._replace(error=tf.where(rows & (self.error == ""), message, self.error))

    def failing_at(self, lines: tf.Tensor, cause: str) -> "Lines":
        numbers = tf.where(lines, self.numbers, tf.int32.max)
        first = tf.math.unsorted_segment_min(numbers, self.rows, tf.size(self.error))
        return self.failing(first < tf.int32.max, "line " + tf.as_string(first) + f" {cause}")

    def count(self, lines: tf.Tensor) -> tf.Tensor:
        """Return `[batch]`: how many of each row's lines are marked."""
        return tf.math.unsorted_segment_sum(ints(lines), self.rows, tf.size(self.error))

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

"""Request strings to triples. A bad row gets an error and a stand-in triple, so it cannot disturb the others."""

from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.config import DataConfig
from keras_dcnlg.text.ops import first_occurrence, ints, take

_PART = r"((?:\\.|[^|\\])*)"
_LINE = rf"(?s)^{_PART}\|{_PART}\|(.*)$"
_FORM = "Write one triple a line, as: subject | relation | object"
# A line has no line feed in it, so one can mark what is already unescaped until the other escapes are done.
_UNESCAPING = ((r"\\\\", "\nb"), (r"\\\|", "|"), (r"\\n", "\nn"), ("\nb", r"\\"), ("\nn", "\n"))


class Parsed(NamedTuple):
    parts: tf.Tensor  # [batch, triples, 3], padded with ""
    error: tf.Tensor  # [batch], "" where the row is fine


def parse_requests(requests: tf.Tensor, config: DataConfig) -> Parsed:
    """Split each request into its distinct triples, sorted if `config.sort_triples`."""
    error = tf.where(
        tf.strings.length(requests) > config.max_request_bytes,
        f"the input is over the limit of {config.max_request_bytes} bytes (data.max_request_bytes). Split it.",
        "",
    )
    requests = _only_fine(requests, error)
    valid = tf.strings.unicode_transcode(requests, "UTF-8", "UTF-8") == requests
    error = _note(error, ~valid, "the input is not valid UTF-8. Encode it as UTF-8.")
    requests = tf.strings.regex_replace(_only_fine(requests, error), "^\ufeff", "")

    lines = tf.strings.strip(tf.strings.split(requests, "\n"))
    filled = lines.with_flat_values(lines.flat_values != "")
    count = tf.reduce_sum(ints(filled), axis=1)
    error = _note(error, count == 0, f"the input is empty. {_FORM}")
    too_many = f"the input is over the limit of {config.max_triples} triples (data.max_triples). Split it."
    error = _note(error, count > config.max_triples, too_many)

    rows, numbers = ints(lines.value_rowids()), ints(tf.ragged.range(lines.row_lengths()).flat_values) + 1
    wanted = filled.flat_values & tf.gather(error == "", rows)
    lines, rows, numbers = (tf.boolean_mask(column, wanted) for column in (lines.flat_values, rows, numbers))
    parts = tf.stack([_unescape(tf.strings.regex_replace(lines, _LINE, rf"\{part}")) for part in (1, 2, 3)], axis=-1)
    malformed = ~tf.strings.regex_full_match(lines, _LINE)
    for faulty, cause in ((malformed, "is not a triple"), (tf.reduce_any(parts == "", axis=-1), "has an empty part")):
        first = tf.math.unsorted_segment_min(tf.where(faulty, numbers, tf.int32.max), rows, tf.size(requests))
        error = _note(error, first < tf.int32.max, "line " + tf.as_string(first) + f" {cause}. {_FORM}")

    fine = tf.gather(error == "", rows)
    triples = tf.RaggedTensor.from_value_rowids(
        tf.boolean_mask(parts, fine), tf.boolean_mask(rows, fine), tf.size(requests), validate=False
    )
    width = tf.maximum(1, tf.reduce_max(triples.row_lengths()))
    padded = tf.ensure_shape(triples.to_tensor("", shape=tf.stack([tf.size(requests), width, 3])), [None, None, 3])
    stand_in = (error != "")[:, None, None] & (tf.range(width) == 0)[None, :, None]
    return Parsed(_distinct(tf.where(stand_in, "?", padded), config.sort_triples), error)


def _note(error: tf.Tensor, faulty: tf.Tensor, message: str | tf.Tensor) -> tf.Tensor:
    return tf.where(faulty & (error == ""), message, error)


def _only_fine(requests: tf.Tensor, error: tf.Tensor) -> tf.Tensor:
    return tf.where(error == "", requests, "")


def _unescape(parts: tf.Tensor) -> tf.Tensor:
    parts = tf.strings.strip(parts)
    for pattern, rewrite in _UNESCAPING:
        parts = tf.strings.regex_replace(parts, pattern, rewrite)
    return parts


def _distinct(parts: tf.Tensor, sort: bool) -> tf.Tensor:
    joined = tf.strings.reduce_join(tf.as_string(tf.strings.length(parts)) + ":" + parts, axis=-1)
    index = tf.range(tf.shape(parts)[1])
    keep = (parts[..., 0] != "") & (first_occurrence(joined) == index)
    # Any order that depends only on the triples will do, and TensorFlow cannot sort strings.
    rank = tf.strings.to_hash_bucket_fast(joined, 2**62) if sort else tf.cast(tf.size(index) - index, tf.int64)
    order = tf.argsort(tf.where(keep, rank, -1), direction="DESCENDING", stable=True)
    return take(tf.where(keep[..., None], parts, ""), order)

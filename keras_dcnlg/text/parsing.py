"""Request strings to triples. A bad row gets an error and a stand-in triple, so it cannot disturb the others."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.config import DataConfig
from keras_dcnlg.data import Triple
from keras_dcnlg.tensors.ops import is_first, take
from keras_dcnlg.tensors.ragged import into_rows
from keras_dcnlg.text.cells import CellFilter
from keras_dcnlg.text.lines import Lines, split_lines
from keras_dcnlg.text.relations import Respeller


class Parsed(NamedTuple):
    parts: tf.Tensor  # [batch, triples, 3], padded with ""
    error: tf.Tensor  # [batch], "" where the row is fine


def parse_requests(
    requests: tf.Tensor, config: DataConfig, cells: CellFilter | None = None, respell: Respeller | None = None
) -> Parsed:
    """Split requests of `subject | relation | object` lines."""
    lines = split_lines(requests, Triple._fields, config.max_request_bytes)
    lines = lines._replace(parts=respell(lines.parts)) if respell else lines
    incomplete = tf.reduce_any(lines.parts == "", axis=-1)
    return collect_triples(
        lines.failing_at(incomplete, "has an empty part. Fill it in, or remove the line."), config, cells
    )


def collect_triples(lines: Lines, config: DataConfig, cells: CellFilter | None = None) -> Parsed:
    """Return each row's distinct triples, sorted if `config.sort_triples`."""
    if cells:
        lines = cells(lines)
    too_many = f"the input is over the limit of {config.max_triples} triples (data.max_triples). Split it."
    lines = lines.failing(lines.count(tf.ones_like(lines.rows)) > config.max_triples, too_many)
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
    # Any order that depends only on the triples will do, and TensorFlow cannot sort strings.
    rank = (
        tf.strings.to_hash_bucket_fast(parts[..., 1] if by_column else joined, 2**62)
        if sort
        else tf.cast(tf.size(index) - index, tf.int64)
    )
    order = tf.argsort(tf.where(keep, rank, -1), direction="DESCENDING", stable=True)
    return take(tf.where(keep[..., None], parts, ""), order)

"""The requests that TF Serving runs before it offers a version, so that no client waits for a graph to be prepared."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from keras_dcnlg.data.requests import to_request
from keras_dcnlg.preparation import Preprocessor

FILE = "tf_serving_warmup_requests"


def write_warm_up(folder: Path, signatures: Mapping[str, Any], prep: Preprocessor) -> None:
    """Write one `PredictionLog` for each signature.

    Its input is made up, since an export must not leak training data.
    """
    columns = prep.config.columns
    relation = next(iter(prep.vocabulary.relations), "relation")
    inputs = {
        "triples": tf.constant([to_request([("A", relation, "B")])]),
        "record": tf.constant([to_request([(columns.subject or relation, "A"), (relation, "B")]) if columns else ""]),
        "context": tf.constant([""]),
        "seed": tf.constant([0], tf.int64),
    }
    with tf.io.TFRecordWriter(str(folder / FILE)) as file:
        for name, function in signatures.items():
            specs = tf.nest.flatten(function.structured_input_signature)
            file.write(_prediction_log(name, {spec.name: inputs[spec.name] for spec in specs}))


def _prediction_log(signature: str, inputs: Mapping[str, tf.Tensor]) -> bytes:
    """Encode a `PredictionLog` by field number: the package that has these messages would pin protobuf."""
    model_spec = _field(1, _field(3, signature.encode()))
    entries = (
        _field(2, _field(1, name.encode()) + _field(2, tf.make_tensor_proto(tensor.numpy()).SerializeToString()))
        for name, tensor in inputs.items()
    )
    return _field(6, _field(1, model_spec + b"".join(entries)))  # PredictionLog.predict_log.request


def _field(number: int, content: bytes) -> bytes:
    """Return a length-delimited protobuf field, whose number is below 16."""
    head, size = [number << 3 | 2], len(content)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + content

"""Write the inference function as the next version of a TF Serving model."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from keras_dcnlg.ensemble.inference import Inference
from keras_dcnlg.files import scratch_in
from keras_dcnlg.text.ops import Features

OUTPUTS = ("text", "expert", "score", "truncated", "missing", "error")


def export_saved_model(inference: Inference, base: Path) -> Path:
    """Write `base/<next version>/` and return it."""
    beam = inference.config.decoding.beam
    signatures = {"serving_default": _signature(inference.from_triples, "triples", beam)}
    if inference.from_records:
        signatures["records"] = _signature(inference.from_records, "record", beam)
    # Only the bare variables are tracked: with Keras layers in the module, the server's loader cannot find them.
    module = tf.Module()
    module.weights, module.tables = list(signatures["serving_default"].variables), list(inference.tables)
    # The server polls `base` every second, so a version must appear whole.
    with scratch_in(base) as scratch:
        tf.saved_model.save(module, str(scratch / "model"), signatures=signatures)
        versions = [int(entry.name) for entry in base.iterdir() if entry.name.isascii() and entry.name.isdigit()]
        return (scratch / "model").rename(base / str(max(versions, default=0) + 1))


def _signature(infer: Callable[..., Features], input_name: str, beam: int) -> Any:
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name=input_name)], autograph=False)
    def serve(requests: tf.Tensor) -> Features:
        outputs = infer(requests, beam, False)
        return {name: outputs[name] for name in OUTPUTS}

    return serve.get_concrete_function()

"""Write the inference function as the next version of a TF Serving model."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from keras_dcnlg.ensemble import card
from keras_dcnlg.ensemble.inference import Inference, Options
from keras_dcnlg.ensemble.warm_up import write_warm_up
from keras_dcnlg.files import scratch_in
from keras_dcnlg.text.ops import Features

OF_EACH_TEXT = ("text", "score", "truncated", "missing", "fallback", "spans")


def export_saved_model(
    inference: Inference, base: Path, metrics: Mapping[str, Mapping[str, Any]], scores: Mapping[str, Any] | None
) -> Path:
    """Write `base/<next version>/` and return it."""
    beam = inference.config.decoding.beam
    signatures = {
        "serving_default": _signature(inference.from_triples, "triples", Options(beam)),
        "strict": _signature(inference.from_triples, "triples", Options(beam, strict=True)),
        "n_best": _signature(inference.from_triples, "triples", Options(beam, beam), as_lists=True),
        "sample": _signature(inference.from_triples, "triples", Options(1, sample=True)),
    }
    if inference.from_records:
        signatures["records"] = _signature(inference.from_records, "record", Options(beam))
        signatures["strict_records"] = _signature(inference.from_records, "record", Options(beam, strict=True))
    if inference.reads_context:
        signatures["context"] = _signature(inference.from_triples, "triples", Options(beam), with_context=True)
    # Only the bare variables are tracked: with Keras layers in the module, the server's loader cannot find them.
    module = tf.Module()
    module.weights, module.tables = list(signatures["serving_default"].variables), list(inference.tables)
    # The server polls `base` every second, so a version must appear whole.
    with scratch_in(base) as scratch:
        tf.saved_model.save(module, str(scratch / "model"), signatures=signatures)
        extras = scratch / "model" / "assets.extra"
        extras.mkdir()
        write_warm_up(extras, signatures, inference.root.preprocessor)
        (extras / card.FILE).write_text(card.model_card(inference, signatures, metrics, scores), encoding="utf-8")
        versions = [int(entry.name) for entry in base.iterdir() if entry.name.isascii() and entry.name.isdigit()]
        return (scratch / "model").rename(base / str(max(versions, default=0) + 1))


def _signature(
    infer: Callable[..., Features],
    input_name: str,
    options: Options,
    as_lists: bool = False,
    with_context: bool = False,
) -> Any:
    types = {input_name: tf.string} | ({"seed": tf.int64} if options.sample else {})
    types |= {"context": tf.string} if with_context else {}

    @tf.function(input_signature=[tf.TensorSpec([None], kind, name) for name, kind in types.items()], autograph=False)
    def serve(requests: tf.Tensor, *more: tf.Tensor) -> Features:
        blank = tf.zeros_like(requests)
        seeds, contexts = tf.as_string(more[0]) if options.sample else blank, more[0] if with_context else blank
        outputs = infer(requests, seeds, contexts, options)
        of_texts = {name: outputs[name] if as_lists else outputs[name][:, 0] for name in OF_EACH_TEXT}
        return of_texts | {name: outputs[name] for name in ("expert", "error")}

    return serve.get_concrete_function()

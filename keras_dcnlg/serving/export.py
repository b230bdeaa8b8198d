"""Write the inference function as the next version of a TF Serving model, with its signatures and warm-up requests."""

from collections.abc import Iterable, Mapping
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf

from keras_dcnlg.data.requests import to_request
from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.inference.answering import OF_EACH_INPUT, Options
from keras_dcnlg.inference.inference import Inference
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.serving import card
from keras_dcnlg.storage import scratch_in
from keras_dcnlg.tensors.types import Tensors

DEFAULT = "serving_default"
OUTPUTS_OF_TEXT = ("text", "score", "truncated", "missing", "fallback", "spans", "review", "approved")
WARM_UP_FILE = "tf_serving_warmup_requests"
NEED_ICU_DATA = {"CaseFoldUTF8", "NormalizeUTF8", "NormalizeUTF8WithOffsetsMap"}  # The stock server has no ICU data.


class Signature(NamedTuple):
    """One way to call an export. Its name is the fields that are true, joined by `_`, as in `strict_n_best_records`."""

    flat: bool
    strict: bool
    n_best: bool
    sample: bool
    records: bool
    context: bool

    @property
    def name(self) -> str:
        return "_".join(field for field, is_on in self._asdict().items() if is_on) or DEFAULT

    @property
    def is_default(self) -> bool:
        """Whether an export has it if no signatures are named."""
        return not self.flat and (not self.context or self.name == "context")

    def trace(self, inference: Inference) -> Any:
        """Return the concrete function, which takes the requests and then any seeds and contexts."""
        infer = inference.from_records if self.records else inference.from_triples
        beam = 1 if self.sample else inference.config.decoding.beam
        options = Options(beam, beam if self.n_best else 1, self.flat, self.strict, self.sample)
        types = {"record" if self.records else "triples": tf.string}
        types |= ({"seed": tf.int64} if self.sample else {}) | ({"context": tf.string} if self.context else {})

        def serve(requests: tf.Tensor, *more: tf.Tensor) -> Tensors:
            blank = tf.zeros_like(requests)
            seeds, contexts = tf.as_string(more[0]) if self.sample else blank + "0", more[-1] if self.context else blank
            outputs = infer(requests, seeds, contexts, options)
            of_texts = {name: outputs[name] if self.n_best else outputs[name][:, 0] for name in OUTPUTS_OF_TEXT}
            return of_texts | {name: outputs[name] for name in OF_EACH_INPUT}

        specs = [tf.TensorSpec([None], kind, name) for name, kind in types.items()]
        return tf.function(serve, input_signature=specs, autograph=False).get_concrete_function()


def export_saved_model(
    inference: Inference,
    base: Path,
    metrics: Mapping[str, Mapping[str, Any]],
    scores: Mapping[str, Mapping[str, Any]],
    names: str | Iterable[str] | None,
) -> Path:
    """Write `base/<next version>/` with the signatures that `names` lists, or the default ones, and return it."""
    signatures = {signature.name: signature.trace(inference) for signature in choose_signatures(inference, names)}
    first = next(iter(signatures.values()))
    if ops := sorted(op_names(first.graph.as_graph_def()) & NEED_ICU_DATA):
        raise InputError(
            f"export: the model uses {', '.join(ops)}, which the stock TF Serving cannot run. "
            "Use `tf.strings.lower` or a lookup table instead."
        )
    # Only the bare variables are tracked: with Keras layers in the module, the server's loader cannot find them.
    module = tf.Module()
    module.weights, module.tables = list(first.variables), list(inference.tables)
    # The server polls `base` every second, so a version must appear whole.
    with scratch_in(base) as scratch:
        tf.saved_model.save(module, str(scratch / "model"), signatures=signatures)
        extras = scratch / "model" / "assets.extra"
        extras.mkdir()
        write_warm_up(extras, signatures, inference.root.preprocessor)
        (extras / card.FILE).write_text(card.model_card(inference, signatures, metrics, scores), encoding="utf-8")
        versions = [int(entry.name) for entry in base.iterdir() if entry.name.isascii() and entry.name.isdigit()]
        return (scratch / "model").rename(base / str(max(versions, default=0) + 1))


def op_names(graph: tf.compat.v1.GraphDef) -> set[str]:
    """Return the kinds of op in a graph and in all its functions."""
    functions = graph.library.function
    nodes = chain(graph.node, *(function.node_def for function in functions))
    return {node.op for node in nodes} - {function.signature.name for function in functions}


def choose_signatures(inference: Inference, names: str | Iterable[str] | None) -> list[Signature]:
    """Return the named signatures, or else the default ones. Raises `InputError` for one that the model lacks."""
    every = (Signature(*flags) for flags in product((False, True), repeat=len(Signature._fields)))
    possible = {
        signature.name: signature
        for signature in every
        if not (signature.n_best and signature.sample)
        and (inference.config.data.columns or not signature.records)
        and (inference.reads_context or not signature.context)
    }
    defaults = [name for name, signature in possible.items() if signature.is_default]
    chosen = [names] if isinstance(names, str) else list(names or ()) or defaults
    for name in chosen:
        if name not in possible:
            raise InputError(
                f"--signatures: this model has no signature '{name}'. Those with `records` need a model of a table, "
                f"and those with `context` a memory network. {suggest(name, defaults)}"
            )
    return [possible[name] for name in dict.fromkeys(chosen)]


def write_warm_up(folder: Path, signatures: Mapping[str, Any], prep: Preprocessor) -> None:
    """Write one `PredictionLog` for each signature. Its input is made up, so that it leaks no training data."""
    columns = prep.config.columns
    relation = next(iter(prep.vocabulary.relations), "relation")
    inputs = {
        "triples": tf.constant([to_request([("A", relation, "B")])]),
        "record": tf.constant([to_request([(columns.subject or relation, "A"), (relation, "B")]) if columns else ""]),
        "context": tf.constant([""]),
        "seed": tf.constant([0], tf.int64),
    }
    with tf.io.TFRecordWriter(str(folder / WARM_UP_FILE)) as file:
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

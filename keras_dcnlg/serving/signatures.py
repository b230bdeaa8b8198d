"""The signatures of an export: what their names mean, and the function behind each."""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import tensorflow as tf

from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.inference.inference import Inference, Options
from keras_dcnlg.tensors.types import Tensors

DEFAULT = "serving_default"
OF_EACH_TEXT = ("text", "score", "truncated", "missing", "fallback", "spans", "review", "approved")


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
    def is_usual(self) -> bool:
        """Whether an export has it by default."""
        return not self.flat and (not self.context or self.name == "context")

    def trace(self, inference: Inference) -> Any:
        """Return the concrete function."""
        infer = inference.from_records if self.records else inference.from_triples
        beam = 1 if self.sample else inference.config.decoding.beam
        options = Options(beam, beam if self.n_best else 1, self.flat, self.strict, self.sample)
        types = {"record" if self.records else "triples": tf.string}
        types |= ({"seed": tf.int64} if self.sample else {}) | ({"context": tf.string} if self.context else {})

        def serve(requests: tf.Tensor, *more: tf.Tensor) -> Tensors:
            blank = tf.zeros_like(requests)
            seeds, contexts = tf.as_string(more[0]) if self.sample else blank, more[-1] if self.context else blank
            outputs = infer(requests, seeds, contexts, options)
            of_texts = {name: outputs[name] if self.n_best else outputs[name][:, 0] for name in OF_EACH_TEXT}
            return of_texts | {name: outputs[name] for name in ("expert", "error")}

        specs = [tf.TensorSpec([None], kind, name) for name, kind in types.items()]
        return tf.function(serve, input_signature=specs, autograph=False).get_concrete_function()


def choose_signatures(inference: Inference, names: str | Iterable[str] | None) -> list[Signature]:
    """Return the named signatures, or else the usual ones. Raises `InputError` for one that this model cannot have."""
    possible = {
        one.name: one
        for one in (Signature(*flags) for flags in product((False, True), repeat=len(Signature._fields)))
        if not (one.n_best and one.sample)
        and (inference.config.data.columns or not one.records)
        and (inference.reads_context or not one.context)
    }
    usual = [one for one in possible.values() if one.is_usual]
    chosen = []
    for name in dict.fromkeys([names] if isinstance(names, str) else names or ()):
        if name not in possible:
            raise InputError(
                f"--signatures: this model has no signature '{name}'. Those with `records` need a model of a table, "
                f"and those with `context` a memory network. {suggest(name, (one.name for one in usual))}"
            )
        chosen.append(possible[name])
    return chosen or usual

"""Write the inference function as the next version of a TF Serving model."""

from collections.abc import Callable, Sequence
from pathlib import Path

import tensorflow as tf

from keras_dcnlg.files import scratch_in
from keras_dcnlg.text.ops import Features

OUTPUTS = ("text", "expert", "score", "truncated", "missing", "error")


def export_saved_model(
    infer: Callable[..., Features], tables: Sequence[tf.lookup.StaticHashTable], beam: int, base: Path
) -> Path:
    """Write `base/<next version>/` and return it."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="triples")], autograph=False)
    def serve(triples: tf.Tensor) -> Features:
        outputs = infer(triples, beam, False)
        return {name: outputs[name] for name in OUTPUTS}

    signature = serve.get_concrete_function()
    # Only the bare variables are tracked: with Keras layers in the module, the server's loader cannot find them.
    module = tf.Module()
    module.weights, module.tables = list(signature.variables), list(tables)
    # The server polls `base` every second, so a version must appear whole.
    with scratch_in(base) as scratch:
        tf.saved_model.save(module, str(scratch / "model"), signatures={"serving_default": signature})
        versions = [int(entry.name) for entry in base.iterdir() if entry.name.isascii() and entry.name.isdigit()]
        return (scratch / "model").rename(base / str(max(versions, default=0) + 1))

"""An export in a TensorFlow session, as TF Serving runs it. It changes none of TensorFlow's settings."""

from pathlib import Path

import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers ops that the server links.


class Served:
    def __init__(self, version: Path, name: str = "serving_default") -> None:
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        signature = tf.compat.v1.saved_model.load(self.session, ["serve"], str(version)).signature_def[name]
        self.triples = signature.inputs["triples"].name
        self.fetches = {name: output.name for name, output in signature.outputs.items()}

    def __call__(self, requests: list[str]) -> list[bytes]:
        """The texts. Every output is fetched, as a server's are."""
        return self.session.run(self.fetches, {self.triples: requests})["text"].tolist()

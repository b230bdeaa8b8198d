"""Show the inputs' Word2Vec vectors in TensorBoard's projector."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorboard.plugins import projector

from keras_dcnlg.callbacks.logger import summaries_in
from keras_dcnlg.config import HierarchyConfig
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.preparation import Preprocessor
from keras_dcnlg.preparation.values import for_logs
from keras_dcnlg.routing import ROOT, InputVectors, Router

LABEL_LENGTH = 200
MOST_NUMBERS = 1_000_000  # Concatenated vectors are wide, and the browser must load them all.


class LogInputs(keras.callbacks.Callback):
    """When training ends, logs each input's vector with its expert, category, relations and text.

    Args:
        log_dir: The TensorBoard run's folder.
        examples: The inputs.
        router: An ensemble's `hierarchy.router`. Without one the vectors are learnt here, and the expert is the root.
        inputs: The most that are shown. They are spread evenly over the examples.
    """

    def __init__(
        self, log_dir: str | Path, examples: Sequence[Example], router: Router | None = None, inputs: int = 5000
    ) -> None:
        super().__init__()
        self.log_dir, self.examples, self.router = Path(log_dir), evenly_spaced(examples, inputs), router

    def on_train_end(self, logs: dict[str, Any] | None = None) -> None:
        self.write(self.model.preprocessor)

    def write(self, prep: Preprocessor) -> None:
        """Log the inputs outside `fit`."""
        examples, router = self.examples, self.router
        if router:
            examples = evenly_spaced(examples, max(MOST_NUMBERS // len(router.nodes[0].centre), 1))
        parts = list(prep.parse(examples))
        if router:
            vectors, experts = router.vectors, router.paths_of(parts)
        else:
            vectors = InputVectors.learn(prep.routed_triples(examples), HierarchyConfig().vector_size, False, 0)
            experts = [ROOT] * len(examples)
        rows = [("expert", "category", "relations", "text")]
        for example, expert in zip(examples, experts, strict=True):
            category = for_logs(example, prep.vocabulary).category
            relations = ", ".join(dict.fromkeys(triple.relation for triple in example.triples))
            # With a bare path, the projector would take 1.1 and 1.10 for the same number.
            rows.append((f"node {expert}", category or "", relations, "".join(example.references[:1])))
        # TensorBoard looks only in folders that have a summary.
        with summaries_in(self.log_dir):
            tf.summary.text("inputs", f"The Projector tab shows {len(examples):,} inputs. Colour them by expert.")
        np.savetxt(self.log_dir / "vectors.tsv", vectors.of_all(parts), "%.4f", "\t")
        labels = ("\t".join(" ".join(cell.split())[:LABEL_LENGTH] or "-" for cell in row) + "\n" for row in rows)
        (self.log_dir / "labels.tsv").write_text("".join(labels), encoding="utf-8")
        config = projector.ProjectorConfig()
        config.embeddings.add(tensor_name="inputs", tensor_path="vectors.tsv", metadata_path="labels.tsv")
        projector.visualize_embeddings(str(self.log_dir), config)

"""Callbacks that log texts, scores, attention and the inputs' vectors for TensorBoard."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorboard.plugins import projector

from keras_dcnlg.config import Config, HierarchyConfig
from keras_dcnlg.data import Example
from keras_dcnlg.data.example import as_lines
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.data.splitting import with_references
from keras_dcnlg.display import as_markdown
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.errors import InputError
from keras_dcnlg.evaluation import evaluate
from keras_dcnlg.models import Generator, attention_maps
from keras_dcnlg.models.encoder_decoder import PointerGenerator
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.preprocessing.known_values import for_logs
from keras_dcnlg.routing import ROOT, InputVectors, Router

SHOWN_TRIPLES, SHOWN_REFERENCES = 12, 3
LABEL_LENGTH = 200
MOST_NUMBERS = 1_000_000  # In the projector. Concatenated vectors are wide, and the browser must load them all.


@contextmanager
def summaries_in(log_dir: Path, step: int = 0) -> Iterator[None]:
    writer = tf.summary.create_file_writer(str(log_dir))
    try:
        with writer.as_default(step), tf.summary.record_if(True):
            yield
    finally:
        writer.close()


class EpochLogger(keras.callbacks.Callback):
    """Logs a subclass's summaries of at most `inputs` examples, after the first epoch and then `every` so many."""

    def __init__(self, log_dir: str | Path, examples: Sequence[Example], inputs: int, every: int) -> None:
        super().__init__()
        if min(inputs, every) < 1:
            raise InputError(
                f"{type(self).__name__}: inputs and every should be at least 1. Received: {inputs}, {every}."
            )
        self.log_dir, self.every = Path(log_dir), every
        self.examples = evenly_spaced(with_references(examples, "log"), inputs)

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        figures = {} if epoch % self.every else self.write(self.model, epoch)
        if logs is not None:
            logs.update(figures)

    def write(self, model: Generator, step: int = 0) -> dict[str, Any]:
        """Log a model outside `fit`."""
        with summaries_in(self.log_dir, step):
            return self.summarise(model)

    def summarise(self, model: Generator) -> dict[str, Any]:
        """Call `tf.summary`, and return any figures for Keras's logs."""
        raise NotImplementedError


class InferenceCache:
    """Ensembles that write texts for models in training. Tracing takes seconds, so a model's clones share one."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config
        self._copies: dict[tuple[object, str], Ensemble] = {}

    def of(self, model: Generator) -> Ensemble:
        """Return an ensemble with the model's present weights."""
        key = (model.preprocessor, json.dumps(model.saved_arguments()))
        if key not in self._copies:
            self._copies[key] = Ensemble(model, config=self.config)
        self._copies[key].root.set_weights(model.get_weights())
        return self._copies[key]


class LogTexts(EpochLogger):
    """After each epoch, logs BLEU and ERR, and sample texts beside their inputs and references.

    It adds `val_bleu` and `val_err` to Keras's logs, for callbacks that come after it, such as `EarlyStopping`.

    Args:
        log_dir: The TensorBoard run's folder.
        examples: Dev examples.
        inputs: The most that are scored. They are spread evenly over the examples.
        samples: How many of those are shown.
        every: Log only every so many epochs.
        understudies: An `InferenceCache` with the `decoding` settings. Callbacks that share one trace only once.

    Example:
        >>> model.fit(prep.dataset(train), epochs=10, callbacks=[LogTexts("logs/root", dev)])
    """

    def __init__(
        self,
        log_dir: str | Path,
        examples: Sequence[Example],
        inputs: int = 128,
        samples: int = 8,
        every: int = 1,
        understudies: InferenceCache | None = None,
    ) -> None:
        super().__init__(log_dir, examples, inputs, every)
        self.samples, self.understudies = samples, understudies or InferenceCache()

    def summarise(self, model: Generator) -> dict[str, Any]:
        results = self.understudies.of(model).generate(self.examples)
        scores = evaluate(self.examples, results, metrics="err")
        for name in ("bleu", "err"):
            tf.summary.scalar(f"dev_{name}", scores[name])
        shown = evenly_spaced(list(zip(self.examples, results, strict=True)), self.samples)
        # One column: in a table of three, TensorBoard squeezes the triples into a sliver.
        vocabulary = model.preprocessor.vocabulary
        tf.summary.text("samples", [_sample(for_logs(example, vocabulary), result.text) for example, result in shown])
        return {f"val_{name}": scores[name] for name in ("bleu", "err")}


def _sample(example: Example, text: str) -> str:
    triples = as_lines(example.triples[:SHOWN_TRIPLES]) + "\n…" * (len(example.triples) > SHOWN_TRIPLES)
    references = (f"*Reference:* {as_markdown(line)}" for line in example.references[:SHOWN_REFERENCES])
    return f"{as_markdown(triples)}\n\n" + "<br>".join([f"**Text:** {as_markdown(text)}", *references])


class LogAttention(EpochLogger):
    """After each epoch, logs where the decoder, or each hop of a memory network, looks as it writes a reference.

    Args:
        log_dir: The TensorBoard run's folder.
        examples: Dev examples.
        inputs: How many get a heat map. They are spread evenly over the examples.
        every: Log only every so many epochs.
    """

    def __init__(self, log_dir: str | Path, examples: Sequence[Example], inputs: int = 2, every: int = 1) -> None:
        super().__init__(log_dir, examples, inputs, every)

    def summarise(self, model: Generator) -> dict[str, Any]:
        for number, example in enumerate(self.examples if isinstance(model, PointerGenerator) else (), 1):
            maps = attention_maps(model, for_logs(example, model.preprocessor.vocabulary))
            image = tf.io.decode_png(maps._repr_png_(), channels=3)
            tf.summary.image(f"{'memory_hops' if model.reads_context else 'attention'}/{number}", image[None])
        return {}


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

"""Generate for dev inputs as a model trains, and log the scores and some texts."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from keras_dcnlg.callbacks.logger import EpochLogger
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.example import as_lines
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.display.tables import as_markdown
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.evaluation import evaluate
from keras_dcnlg.models import Generator
from keras_dcnlg.preparation.values import for_logs

SHOWN_TRIPLES, SHOWN_REFERENCES = 12, 3


class InferenceCache:
    """Copies that generate for models in training. Tracing takes seconds, so clones of one model share a copy."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config
        self._copies: dict[tuple[object, str], Ensemble] = {}

    def of(self, model: Generator) -> Ensemble:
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
        understudies: Shared among callbacks, it saves tracing, and gives the `decoding` settings.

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
    references = (f"*Reference:* {as_markdown(one)}" for one in example.references[:SHOWN_REFERENCES])
    return f"{as_markdown(triples)}\n\n" + "<br>".join([f"**Text:** {as_markdown(text)}", *references])

"""Log heat maps of attention."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from keras_dcnlg.callbacks.logger import EpochLogger
from keras_dcnlg.data import Example
from keras_dcnlg.models import Generator, attention_maps
from keras_dcnlg.models.encoder_decoder import PointerGenerator
from keras_dcnlg.preparation.values import for_logs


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

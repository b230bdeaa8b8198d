"""What the TensorBoard callbacks share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.data.splitting import with_references
from keras_dcnlg.errors import InputError
from keras_dcnlg.models import Generator


@contextmanager
def summaries_in(log_dir: Path, step: int = 0) -> Iterator[None]:
    writer = tf.summary.create_file_writer(str(log_dir))
    try:
        with writer.as_default(step), tf.summary.record_if(True):
            yield
    finally:
        writer.close()


class EpochLogger(keras.callbacks.Callback):
    """Writes a subclass's summaries of at most `inputs` examples after the first epoch, and `every` so many."""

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

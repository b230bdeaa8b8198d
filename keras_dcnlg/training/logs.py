"""What training writes for TensorBoard. Each node is a run of its own, named by its path."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import keras
import tensorflow as tf
from tensorboard.plugins.hparams import api as hparams

from keras_dcnlg.callbacks import LogAttention, LogInputs, LogTexts
from keras_dcnlg.callbacks.tensorboard import EpochLogger, InferenceCache, summaries_in
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import Router
from keras_dcnlg.runs import clear_logs

# A tiny corpus has many short epochs, and logging each would take longer than training.
MOST_TEXT_LOGS, MOST_PICTURES = 12, 3


class Logs:
    """Makes the callbacks that log each node of a run. With no `folder`, nothing is logged."""

    def __init__(self, folder: Path | None, config: Config) -> None:
        self.folder, self.inputs = folder, config.training.logged_inputs
        self._cache = InferenceCache(config)

    def losses(self, node: str) -> list[keras.callbacks.Callback]:
        return [keras.callbacks.TensorBoard(self.folder / node, write_graph=False)] if self.folder else []

    def texts(self, node: str, dev: Sequence[Example], epochs: int = 1) -> list[EpochLogger]:
        if not (self.folder and self.inputs and dev):
            return []
        folder, every = self.folder / node, math.ceil(epochs / MOST_TEXT_LOGS)
        return [
            LogTexts(folder, dev, self.inputs, every=every, understudies=self._cache),
            LogAttention(folder, dev[len(dev) // 2 :], 1, math.ceil(epochs / MOST_PICTURES)),
        ]

    def project(self, examples: Sequence[Example], prep: Preprocessor, router: Router) -> None:
        """Log the inputs' vectors for the Projector tab."""
        if self.folder and self.inputs:
            LogInputs(self.folder / "inputs", examples, router).write(prep)


def log_trial(folder: Path, settings: Mapping[str, int], figures: Mapping[str, float]) -> None:
    """Write one row of the HParams tab, in place of any that `folder` had."""
    clear_logs(folder)
    with summaries_in(folder):
        hparams.hparams(settings, trial_id=folder.name)
        for name, figure in figures.items():
            tf.summary.scalar(f"sweep/{name}", figure)

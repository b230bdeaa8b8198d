"""Generators: `keras.Model`s that train with `fit`, and that an `Ensemble` can run."""

from keras_dcnlg.models.generator import Generator
from keras_dcnlg.models.seq2seq import Seq2Seq

__all__ = ["Generator", "Seq2Seq"]

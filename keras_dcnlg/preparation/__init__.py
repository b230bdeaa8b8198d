"""From examples to batches for `fit`."""

from keras_dcnlg.preparation.preprocessor import Preprocessor

__all__ = ["Preprocessor"]

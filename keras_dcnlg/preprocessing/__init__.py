"""From examples to batches for `fit`."""

from keras_dcnlg.preprocessing.preprocessor import Preprocessor

__all__ = ["Preprocessor"]

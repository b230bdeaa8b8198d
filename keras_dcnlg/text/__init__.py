"""Strings to ids and ids to strings, as TensorFlow ops that training and the export share."""

from keras_dcnlg.text.preprocessor import Preprocessor

__all__ = ["Preprocessor"]

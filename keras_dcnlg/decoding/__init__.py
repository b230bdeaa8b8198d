"""The one search loop."""

from keras_dcnlg.decoding.search import Hypothesis, search

__all__ = ["Hypothesis", "search"]

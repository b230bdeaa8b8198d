"""The one search loop."""

from keras_dcnlg.decoding.search import Hypotheses, search

__all__ = ["Hypotheses", "search"]

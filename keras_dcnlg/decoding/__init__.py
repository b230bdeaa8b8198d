"""The one search loop."""

from keras_dcnlg.decoding.beams import Hypotheses
from keras_dcnlg.decoding.search import search

__all__ = ["Hypotheses", "search"]

"""Beam search and sampling for pointer models, and all that constrains them."""

from keras_dcnlg.decoding.beams import Hypotheses
from keras_dcnlg.decoding.search import search

__all__ = ["Hypotheses", "search"]

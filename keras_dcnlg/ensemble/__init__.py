"""Root, experts and router as one: generate, save, load, export."""

from keras_dcnlg.ensemble.ensemble import Ensemble, load
from keras_dcnlg.ensemble.results import Generation, Span
from keras_dcnlg.inference.hierarchy import Hierarchy

__all__ = ["Ensemble", "Generation", "Hierarchy", "Span", "load"]

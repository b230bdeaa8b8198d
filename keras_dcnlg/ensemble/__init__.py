"""Root, experts and router as one: generate, save, load, export."""

from keras_dcnlg.ensemble.ensemble import Ensemble, load
from keras_dcnlg.ensemble.hierarchy import Hierarchy
from keras_dcnlg.ensemble.results import Generation, Span

__all__ = ["Ensemble", "Generation", "Hierarchy", "Span", "load"]

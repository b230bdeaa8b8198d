"""Root, experts and router as one: generate, save, load, export."""

from keras_dcnlg.ensemble.ensemble import Ensemble, load
from keras_dcnlg.ensemble.results import Generation, Span

__all__ = ["Ensemble", "Generation", "Span", "load"]

"""Root, experts and router as one: generate, save, load, export."""

from keras_dcnlg.ensemble.ensemble import Ensemble, Generation, load
from keras_dcnlg.ensemble.hierarchy import Hierarchy

__all__ = ["Ensemble", "Generation", "Hierarchy", "load"]

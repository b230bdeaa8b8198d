"""Pictures of results."""

from keras_dcnlg.reporting.plots import plot_sweep

__all__ = ["plot_sweep"]

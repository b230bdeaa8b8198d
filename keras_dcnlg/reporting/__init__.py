"""Pictures of results, and the HTML report."""

from keras_dcnlg.reporting.plots import plot_attention, plot_clusters, plot_sweep, plot_tree
from keras_dcnlg.reporting.report import write_report

__all__ = ["plot_attention", "plot_clusters", "plot_sweep", "plot_tree", "write_report"]

"""What can be learnt from a data set, before any training. Nothing here imports TensorFlow."""

from keras_dcnlg.analysis.inspection.inspecting import inspect
from keras_dcnlg.analysis.inspection.summary import ColumnSummary, Inspection

__all__ = ["ColumnSummary", "Inspection", "inspect"]

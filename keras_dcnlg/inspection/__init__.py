"""What can be learnt from a data set, before any training. Nothing here imports TensorFlow."""

from keras_dcnlg.inspection.inspecting import inspect
from keras_dcnlg.inspection.summary import ColumnSummary, Inspection

__all__ = ["ColumnSummary", "Inspection", "inspect"]

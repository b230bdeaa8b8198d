"""Training a root and a hierarchy of experts."""

from keras_dcnlg.training.checker import add_checker
from keras_dcnlg.training.hierarchy.builder import HierarchyBuilder
from keras_dcnlg.training.pipeline import train
from keras_dcnlg.training.sweeping import Trial, sweep

__all__ = ["HierarchyBuilder", "Trial", "add_checker", "sweep", "train"]

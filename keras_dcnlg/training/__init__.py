"""Training a root, and a hierarchy of experts from it."""

from keras_dcnlg.training.builder import HierarchyBuilder
from keras_dcnlg.training.pipeline import train

__all__ = ["HierarchyBuilder", "train"]

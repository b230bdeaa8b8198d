"""Training a root and a hierarchy of experts, and updating them."""

from keras_dcnlg.training.checker import add_checker
from keras_dcnlg.training.hierarchy.builder import HierarchyBuilder
from keras_dcnlg.training.pipeline import train
from keras_dcnlg.training.sweeping import Trial, sweep
from keras_dcnlg.training.updating.update import Update, update

__all__ = ["HierarchyBuilder", "Trial", "Update", "add_checker", "sweep", "train", "update"]

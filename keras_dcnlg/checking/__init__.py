"""Reads a finished text back, and tells which of its input's facts it does not say truly."""

from keras_dcnlg.checking.checker import Checker, Reviewer
from keras_dcnlg.checking.reasons import Doubt
from keras_dcnlg.checking.verdict import Verdict

__all__ = ["Checker", "Doubt", "Reviewer", "Verdict"]

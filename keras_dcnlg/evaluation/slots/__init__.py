"""The matcher behind the slot error rate, ERR. Training and search never use it, so no model is tuned to it."""

from keras_dcnlg.evaluation.slots.matcher import VERSION, Matcher, SlotErrors

__all__ = ["VERSION", "Matcher", "SlotErrors"]

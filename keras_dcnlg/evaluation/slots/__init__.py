"""The matcher behind ERR. Training and search never use it, so no system can be tuned to it by accident."""

from keras_dcnlg.evaluation.slots.matcher import VERSION, Matcher, SlotErrors

__all__ = ["VERSION", "Matcher", "SlotErrors"]

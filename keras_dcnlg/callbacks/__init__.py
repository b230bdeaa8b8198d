"""Keras callbacks."""

from keras_dcnlg.callbacks.progress import ShowProgress
from keras_dcnlg.callbacks.tensorboard import LogAttention, LogInputs, LogTexts

__all__ = ["LogAttention", "LogInputs", "LogTexts", "ShowProgress"]

"""Keras callbacks."""

from keras_dcnlg.callbacks.attention import LogAttention
from keras_dcnlg.callbacks.progress import ShowProgress
from keras_dcnlg.callbacks.projector import LogInputs
from keras_dcnlg.callbacks.texts import LogTexts

__all__ = ["LogAttention", "LogInputs", "LogTexts", "ShowProgress"]

"""Keras callbacks."""

from keras_dcnlg.callbacks.progress import ShowProgress

__all__ = ["ShowProgress"]

"""Scores for generated texts. Nothing here imports TensorFlow."""

from keras_dcnlg.evaluation.scores import evaluate

__all__ = ["evaluate"]

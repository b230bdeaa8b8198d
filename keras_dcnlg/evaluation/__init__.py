"""Scores for generated texts. Nothing here imports TensorFlow."""

from keras_dcnlg.evaluation.bootstrap import compare
from keras_dcnlg.evaluation.outputs import read_outputs
from keras_dcnlg.evaluation.ratings import read_ratings, write_rating_sheet
from keras_dcnlg.evaluation.scores import Scores, evaluate

__all__ = ["Scores", "compare", "evaluate", "read_outputs", "read_ratings", "write_rating_sheet"]

"""Numbers, dates, cells and words: how they are read, compared, worked out and written.

Training runs `name.py`, and the graph runs its TensorFlow twin `name_tf.py`. `tests/values/` checks that they agree.
The twins share their regular expressions, so those must mean the same to Python's `regex` and to TensorFlow's RE2.
"""

from keras_dcnlg.values.functions import Function, register_function

__all__ = ["Function", "register_function"]

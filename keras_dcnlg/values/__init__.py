"""Numbers, dates, cells and words: how they are read, compared, worked out and written.

Each `name.py` has its TensorFlow twin in `name_tf.py`, and `tests/values/` checks that they agree.
"""

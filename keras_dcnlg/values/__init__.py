"""What numbers and dates mean: reading them from cells, working out more from them, and writing them.

Each `name.py` has its TensorFlow twin in `name_tf.py`, and `tests/values/` checks that they agree.
"""

"""Rules that training applies in Python and the export in its graph.

Each `name.py` has its TensorFlow twin in `name_tf.py`, and `tests/rules/` checks that they agree.
"""

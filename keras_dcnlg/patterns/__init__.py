"""Sentences with slots, learnt from a table's references. Nothing here imports TensorFlow."""

"""The TensorFlow function that `generate` calls and an export holds. Start reading at `inference.py`."""

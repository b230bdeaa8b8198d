"""Sentences with slots: learning them, listing them, and writing from them. Only `writing` imports TensorFlow."""

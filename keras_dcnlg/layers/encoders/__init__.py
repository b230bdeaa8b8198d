"""Encoders: each maps `[batch, positions, size]` and a mask to states of the same shape."""

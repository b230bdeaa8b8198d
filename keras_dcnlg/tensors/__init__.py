"""The bundles of tensors that pass between packages, and helpers for padded rows."""

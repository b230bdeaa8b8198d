"""Beam search and sampling for pointer models, and all that constrains them."""

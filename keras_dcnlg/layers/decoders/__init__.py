"""Decoders that write a word or point at a position."""

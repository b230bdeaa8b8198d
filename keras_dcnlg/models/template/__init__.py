"""The template baseline."""

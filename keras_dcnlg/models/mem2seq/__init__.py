"""The memory network's generator."""

"""Growing a tree of experts from a trained root."""

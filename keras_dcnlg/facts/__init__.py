"""From request strings to `Facts`, and from those to what a network reads, in the graph."""

"""Choose patterns for an input and fill them in, in the graph."""

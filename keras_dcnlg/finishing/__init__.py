"""From what a network or a pattern chose to a finished text."""

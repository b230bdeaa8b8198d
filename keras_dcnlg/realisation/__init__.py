"""From a model's choices to pieces of text, and from pieces to a finished text."""

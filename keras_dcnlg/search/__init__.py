"""How a network finds its text, word by word."""

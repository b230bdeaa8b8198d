"""Learn patterns from the references."""

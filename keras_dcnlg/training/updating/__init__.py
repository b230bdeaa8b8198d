"""Teaching corrections to the experts that they reach."""

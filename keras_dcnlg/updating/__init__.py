"""Learn corrections, and leave every other input's text as it is."""

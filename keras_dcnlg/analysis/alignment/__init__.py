"""Where a reference says each fact of its input."""

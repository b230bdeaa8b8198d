"""Learn what a table's numbers and dates mean to its texts: their formats, derived values, conditions and groups."""

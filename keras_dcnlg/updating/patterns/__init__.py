"""From corrected texts to changes in a table's patterns."""

"""The generators that read an input as a set of records."""

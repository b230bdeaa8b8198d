"""From corrected texts to wording rules and a new expert, for a run whose networks write."""

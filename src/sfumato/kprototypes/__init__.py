"""FuzzyKPrototypes."""

"""FuzzyKModes."""

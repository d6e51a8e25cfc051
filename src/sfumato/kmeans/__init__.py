"""FuzzyKMeans."""

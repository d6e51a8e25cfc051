"""EFC-ID and its relatives, for intervals and numbers. Begin with `equations`."""

"""MFWKM-PD and its seven relatives, for categories. Begin with `equations`."""

"""A fitted model in words."""

"""A plain Python function as an objective."""

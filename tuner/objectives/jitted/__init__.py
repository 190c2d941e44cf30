"""A problem on the numba loop as an objective."""

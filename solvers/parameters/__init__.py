"""A run's parameters: the schedule, their checks, and formulas. Nothing here needs numba."""

"""Comparing strategies: each is tuned on an equal budget, then all run on the same cases."""

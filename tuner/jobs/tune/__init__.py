"""Tuning: search the parameters, then validate the candidate against the defaults."""

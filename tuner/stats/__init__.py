"""Paired gains, verdicts and rankings. Scores go in, and numbers come out."""

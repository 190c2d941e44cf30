"""The view of a tuning study."""

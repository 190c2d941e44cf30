"""Tuning at several run lengths: how the best T0 moves, and what more speed would gain."""

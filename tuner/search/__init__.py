"""Choosing points to try. Nothing here runs a solver, or knows what a temperature is."""

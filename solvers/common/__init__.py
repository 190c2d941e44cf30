"""Errors, files and process clean-up, which both packages use. Nothing here needs numba."""

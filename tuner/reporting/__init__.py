"""Turning the store into files. Workers and `--help` never import this."""

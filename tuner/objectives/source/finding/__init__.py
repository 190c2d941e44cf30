"""Finding a solver's constants, and what each is for."""

from tuner.objectives.source.finding.reader import read_source

__all__ = ["read_source"]

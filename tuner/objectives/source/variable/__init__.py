"""Rewriting a private copy of a source, so that it reads some of its literals at run time."""

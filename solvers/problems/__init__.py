"""The interface of a problem, and loading one from a user's file."""

"""A study's answer as code to paste, or as settings for a shell."""

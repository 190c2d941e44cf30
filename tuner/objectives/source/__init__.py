"""A source file as it stands: its constants are read, varied in a private copy, and rewritten."""

"""The compiled loop, and the parts that it inlines."""

"""The compiled loop, the parts that it inlines, and the walk that calls it.

A user's problem is identified by a fingerprint of every function that its loop reaches: bytecode,
local names and docstrings. Any edit to such a function makes users' stored studies start again.
So longer documentation of these functions stands outside them.
"""

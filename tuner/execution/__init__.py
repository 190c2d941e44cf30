"""Making runs: the runner, and its pools of local or remote workers."""

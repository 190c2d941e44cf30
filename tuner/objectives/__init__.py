"""An objective turns parameters, an instance and a seed into the outcome of one run."""

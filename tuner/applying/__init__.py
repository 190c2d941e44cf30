"""`apply`: writing a study's answer into the source that was tuned."""

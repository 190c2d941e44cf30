"""The steps that jobs are made of: probe, allocate, pilot, search and validate."""

"""From the models of searches on short runs to a forecast for the full length."""

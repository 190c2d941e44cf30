"""From a solver's parameters to the coordinates that the search works in, and back."""

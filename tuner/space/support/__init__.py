"""How far the runs support the search's model: where they went, and where they disagree with it."""

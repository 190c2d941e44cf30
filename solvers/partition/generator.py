"""Random geometric graphs with uneven degrees and some long edges."""

import numpy as np

from solvers.parameters.settings import checked_count
from solvers.partition.graph import MAX_VERTICES, from_pairs
from solvers.partition.instance import Instance, new_instance

_MOST_NEAR_LINKS = 5


def generate(seed: int, size: int = 1500, k: int = 2, imbalance: float = 3) -> Instance:
    """Link each random point to its 2 to 5 nearest, and to one at a heavy-tailed distance."""
    from scipy.spatial import KDTree  # Slow to import, and not always needed.

    size = checked_count("size", size, high=MAX_VERTICES)
    rng = np.random.default_rng(seed)
    points = rng.random((size, 2))
    tree = KDTree(points)
    ranks = np.arange(1, min(_MOST_NEAR_LINKS + 1, size) + 1)  # The nearest point is itself.
    nearest = tree.query(points, ranks)[1]
    near_tails, columns = np.nonzero(ranks - 1 <= rng.integers(2, _MOST_NEAR_LINKS + 1, (size, 1)))
    reach = (1 + rng.pareto(1.5, (size, 1))) / np.sqrt(size)
    aims = points + reach * rng.normal(size=(size, 2))
    far = tree.query(1 - np.abs(aims % 2 - 1))[1]  # Aims are reflected at the square's sides.
    tails, heads = np.append(near_tails, range(size)), np.append(nearest[near_tails, columns], far)
    return new_instance("the generated graph", from_pairs(size, tails, heads), k, imbalance, points)

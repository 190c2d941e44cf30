"""Small instances, and their tours by brute force."""

from itertools import permutations

from solvers import load_problem

TSP = load_problem("tsp")


def only(move):
    return {f"mix_{name}": float(name == move) for name in TSP.moves}


def read_points(folder, points, weight_type="EUC_2D"):
    rows = [" ".join(map(str, [city, *point])) for city, point in enumerate(points, start=1)]
    header = f"DIMENSION: {len(rows)}\nEDGE_WEIGHT_TYPE: {weight_type}\nNODE_COORD_SECTION\n"
    (folder / "points.tsp").write_text(header + "\n".join(rows))
    return TSP.read(folder / "points.tsp")


def all_tours(instance, size):
    """Each tour from city 0, in one of its two directions, with its length."""
    tours = [(0, *rest) for rest in permutations(range(1, size)) if rest <= rest[::-1]]
    return {tour: TSP.evaluate(instance, tour) for tour in tours}


def read_matrix(folder, matrix):
    header = "EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION"
    weights = " ".join(map(str, matrix.ravel().tolist()))
    (folder / "matrix.tsp").write_text(f"DIMENSION: {len(matrix)}\n{header}\n{weights}")
    return TSP.read(folder / "matrix.tsp")

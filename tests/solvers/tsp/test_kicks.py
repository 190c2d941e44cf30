import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvers import InfeasibleError, InputError, anneal, solve
from tests.data import DATA, needs_data
from tests.solvers.tsp.cities import TSP, all_tours, only, read_matrix, read_points

quick = settings(derandomize=True, deadline=None, max_examples=40)


def annealed(instance, params=None, iterations=1500, **options):
    """Return the cost of a run, having checked its books."""
    result = anneal(TSP, instance, params, iterations=iterations, **options)
    assert result.cost == pytest.approx(TSP.evaluate(instance, result.solution), rel=1e-12)
    assert abs(result.drift) <= 1e-9 * result.cost
    return result.cost


@quick
@given(
    points=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=7),
    weight_type=st.sampled_from(["EUC_2D", "CEIL_2D", "ATT", "GEO", "MAX_2D"]),
)
def test_crowded_grids_are_solved(points, weight_type):
    with tempfile.TemporaryDirectory() as folder:
        instance = read_points(Path(folder), points, weight_type)
    assert annealed(instance) == min(all_tours(instance, len(points)).values())


@quick
@given(size=st.integers(4, 7), seed=st.integers(0, 999), unit=st.sampled_from([1, 1e-9, 1e9 / 7]))
def test_matrices_that_are_no_metric_are_solved(size, seed, unit):
    weights = np.triu(np.random.default_rng(seed).integers(0, 9, (size, size)), 1) * unit
    with tempfile.TemporaryDirectory() as folder:
        instance = read_matrix(Path(folder), weights + weights.T)
    optimum = min(all_tours(instance, size).values())
    assert annealed(instance) == pytest.approx(optimum, rel=1e-12, abs=0)


ANGLES = np.arange(200) * 2 * np.pi / 200
# Each is listed in the order of a shortest tour.
SHAPES = {
    "line": [(7 * x, 0) for x in range(200)],
    "circle": np.round(1e5 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])),
    "grid": [(10 * x, 10 * (y if x % 2 else 14 - y)) for x in range(14) for y in range(1, 14)]
    + [(10 * x, 140) for x in range(13, -1, -1)],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("copies", [1, 12])
def test_shapes_without_one_triangulation_are_solved(tmp_path, shape, copies):
    points = np.repeat(SHAPES[shape], copies, axis=0)
    shuffle = np.random.default_rng(0).permutation(len(points))
    instance = read_points(tmp_path, points[shuffle])
    assert annealed(instance, only("kick"), 3000) == TSP.evaluate(instance, np.argsort(shuffle))


def test_a_matrix_of_clusters_does_as_well_as_its_coordinates(tmp_path):
    rng = np.random.default_rng(2)
    points = np.repeat(rng.integers(0, 10_000, (10, 2)), 15, axis=0) + rng.integers(0, 99, (150, 2))
    matrix = np.floor(np.linalg.norm(points[:, None] - points, axis=2) + 0.5)
    by_points = annealed(read_points(tmp_path, points))
    assert annealed(read_matrix(tmp_path, matrix)) == pytest.approx(by_points, rel=1e-3)


def test_a_thousand_kicks_beat_a_million_simple_moves():
    instance = TSP.generate(1, {"size": 400})
    assert annealed(instance, iterations=1000) < annealed(instance, {"candidates": 0}, 1_000_000)


def test_a_random_tour_is_mended_though_it_fills_the_journal():
    instance = TSP.generate(0, {"size": 1500})
    tangle = np.random.default_rng(0).permutation(1500)
    greedy = TSP.evaluate(instance, TSP.solution(TSP.start(instance, 0)))
    assert annealed(instance, {"depth": 150}, 1500, start=tangle) < greedy


@pytest.mark.parametrize("weight_type", ["EUC_2D", "GEO"])
def test_a_given_tour_is_kept_with_its_crowds(tmp_path, weight_type):
    spots = np.random.default_rng(0).integers(0, 80, (20, 2))
    instance = read_points(tmp_path, np.repeat(spots, 5, axis=0), weight_type)
    tour = np.arange(100)[::-1]
    state = TSP.start_from(instance, tour, {})
    cost = TSP.evaluate(instance, tour)
    assert TSP.cost(state) == TSP.evaluate(instance, TSP.solution(state)) == cost
    with pytest.raises(InfeasibleError, match="never visited"):
        TSP.start_from(instance, tour[1:], {})


@pytest.mark.parametrize("options", [{"candidates": 1}, {"candidates": 100}, {"depth": 1}])
def test_extreme_options_still_improve_the_start(options):
    instance = TSP.generate(3, {"size": 30, "neighbours": 1})
    start = TSP.evaluate(instance, TSP.solution(TSP.start(instance, 0)))
    assert annealed(instance, options | only("kick") | {"reach": 5}, 200) < start


@pytest.mark.parametrize("option", ["candidates", "depth", "reach"])
@pytest.mark.parametrize("value", [-1, 2.5, 10**9])
def test_bad_options(option, value):
    with pytest.raises(InputError, match=option):
        solve("tsp", "generated:0", iterations=1, set={"size": 9, option: value})


def test_the_temperature_follows_the_kicks_for_each_city():
    def temperature(size, iterations):
        instance = TSP.generate(0, {"size": size})
        return anneal(TSP, instance, iterations=iterations).T0 * TSP.scale(instance)

    assert temperature(400, 400) == pytest.approx(temperature(100, 100), rel=0.15)
    assert temperature(100, 400) > 1.5 * temperature(100, 100)


@needs_data
@pytest.mark.parametrize(("name", "optimum"), [("pr264", 49135), ("si175", 21407), ("a280", 2579)])
def test_a_few_hundred_cities_are_solved(name, optimum):
    assert solve("tsp", DATA / "tsplib" / f"{name}.tsp", iterations=10_000).cost == optimum

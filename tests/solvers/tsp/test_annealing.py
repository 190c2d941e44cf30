import numpy as np
import pytest

from solvers import InputError, anneal
from tests.boltzmann import boltzmann_distance
from tests.solvers.tsp.cities import TSP, all_tours, only, read_points


@pytest.mark.parametrize("move", ["two_opt", "or_opt", "three_opt", "swap"])
def test_visits_follow_the_boltzmann_distribution(move):
    instance = TSP.generate(0, {"size": 6})
    costs = all_tours(instance, 6)

    def identify(state):
        rest = tuple(TSP.solution(state)[1:].tolist())
        return (0, *min(rest, rest[::-1]))

    temperature = np.std(list(costs.values()))
    state = TSP.start(instance, 0)
    assert boltzmann_distance(TSP, state, only(move), temperature, costs, identify) < 0.035


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 7])
def test_tiny_instances_are_solved(size):
    for seed in range(4):
        instance = TSP.generate(seed, {"size": size})
        optimum = min(all_tours(instance, size).values())
        assert anneal(TSP, instance, iterations=500).cost == optimum


@pytest.mark.parametrize(
    ("points", "optimum"),
    [([(5, 5)] * 500, 0), ([(0, 0), (3, 0), (3, 4), (0, 4)] * 30, 14), ([(1, 1)], 0)],
)
def test_coincident_cities(tmp_path, points, optimum):
    assert anneal(TSP, read_points(tmp_path, points), iterations=500).cost == optimum


@pytest.mark.parametrize("weight_type", ["EUC_2D", "GEO", "ATT", "MAN_3D", "XRAY2"])
@pytest.mark.parametrize(("params", "iterations"), [({}, 500), ({"candidates": 0}, 200_000)])
def test_annealing_improves_the_start_and_keeps_count(tmp_path, weight_type, params, iterations):
    axes = 3 if weight_type in ("MAN_3D", "XRAY2") else 2
    points = np.random.default_rng(1).uniform(-80, 80, (100, axes))
    instance = read_points(tmp_path, points, weight_type)
    result = anneal(TSP, instance, params, iterations=iterations)
    assert result.drift == 0
    assert result.cost == TSP.evaluate(instance, result.solution)
    assert result.cost < TSP.evaluate(instance, TSP.solution(TSP.start(instance, 0)))


def test_the_generator_follows_its_seed():
    lengths = [TSP.evaluate(TSP.generate(seed), np.arange(1000)) for seed in (0, 0, 1, 2)]
    assert lengths[0] == lengths[1]
    assert len(set(lengths)) == 3


@pytest.mark.parametrize("option", ["size", "neighbours"])
@pytest.mark.parametrize("value", [0, 2.5, 10**9])
def test_bad_options(option, value):
    with pytest.raises(InputError, match=option):
        TSP.generate(0, {option: value})


def test_a_map_shows_the_closed_tour(tmp_path):
    line = TSP.draw(read_points(tmp_path, [(0, 0), (3, 0), (3, 4)]), [2, 0, 1]).layers[0]
    assert (line.x, line.y) == ([3, 0, 3, 3], [4, 0, 0, 4])


def test_a_matrix_is_drawn_as_its_legs(tmp_path):
    (tmp_path / "a.tsp").write_text(
        "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
        "EDGE_WEIGHT_SECTION\n1 2 4\n"
    )
    legs, nearest = TSP.draw(TSP.read(tmp_path / "a.tsp"), [0, 1, 2]).layers
    assert (legs.y, nearest.y) == ([1, 4, 2], [1, 1, 2])

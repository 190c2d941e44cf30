import itertools
from contextlib import suppress

import numpy as np
import pytest

from solvers import InfeasibleError, InputError, anneal, load_problem
from solvers.kernel.loop import ACCEPTED, WORSENED
from solvers.kernel.walk import Walk
from solvers.santa.instance import build_instance
from tests.boltzmann import boltzmann_distance

santa = load_problem("santa")
PLAIN = {"start_share": 0}


def only(*moves):
    return {f"mix_{move}": float(move in moves) for move in santa.moves}


def instance_of(size, choices, days, low, high):
    return build_instance(np.arange(len(size)), np.array(size), np.array(choices), days, low, high)


def feasible_costs(instance):
    costs = {}
    for days in itertools.product(range(1, instance.days + 1), repeat=len(instance.ids)):
        with suppress(InfeasibleError):
            costs[days] = santa.evaluate(instance, days)
    return costs


def days_of(state):
    return tuple(santa.solution(state).tolist())


# Families this large make the accounting cost matter as much as their preferences.
LARGE = [30, 35, 40, 45, 50], [[0, 1, 2], [1, 0, 2], [2, 1, 0], [0, 2, 1], [1, 2, 0]], 3, 30, 130
# These are often on a day that they did not choose.
PICKY = [1, 1, 2, 1], [[0, 1], [0, 2], [1, 0], [0, 1]], 3, 1, 3


@pytest.mark.parametrize(
    ("tiny", "moves", "temperature"),
    [
        (LARGE, ["reassign"], 200),
        (LARGE, ["swap"], 200),
        (LARGE, ("reassign", "swap"), 200),
        (PICKY, ("reassign", "swap"), 600),
    ],
)
def test_symmetric_moves_visit_states_as_boltzmann_says(tiny, moves, temperature):
    instance = instance_of(*tiny)
    state, costs = santa.start(instance, 0, PLAIN), feasible_costs(instance)
    if moves == ["swap"]:  # It keeps the number of families on each day.
        costs = {days: c for days, c in costs.items() if sorted(days) == sorted(days_of(state))}
    distance = boltzmann_distance(
        santa, state, only(*moves), temperature, costs, days_of, stride=499
    )
    assert distance < 0.03


@pytest.mark.parametrize("tiny", [LARGE, PICKY, ([3, 2, 2], [[0, 0], [0, 1], [1, 1]], 2, 2, 5)])
def test_tiny_instances_are_solved_exactly(tiny):
    instance = instance_of(*tiny)
    result = anneal(santa, instance, PLAIN | {"T0": 1000}, iterations=50_000)
    assert result.cost == pytest.approx(min(feasible_costs(instance).values()))


@pytest.mark.parametrize("move", santa.moves)
def test_at_full_weight_and_no_temperature_a_move_never_worsens(move):
    walk = Walk(santa, santa.start(santa.generate(0), 0, PLAIN), seed=0)
    pattern = walk.pattern(np.array(santa.settings(only(move)).mix))
    tally = walk.run_untracked(walk.steady(pattern, 0.0, 50_000, progress=1.0)).sum(axis=0)
    assert tally[ACCEPTED] > 20
    assert tally[WORSENED] == 0


@pytest.mark.parametrize("T0", [100, 1e6, 1e12, 1e300])
def test_the_sum_of_deltas_survives_any_temperature(T0):
    instance = santa.generate(1)
    walk = Walk(santa, santa.start(instance, 0), seed=0)
    pattern = walk.pattern(np.ones(len(santa.moves)))
    for temperature in (T0, 10):
        walk.advance(walk.steady(pattern, temperature, 300_000), walk.new_tally())
    assert walk.cost == pytest.approx(santa.evaluate(instance, days_of(walk.state)), abs=1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"days": 1},
        {"days": 2},
        {"days": 100},
        {"min_occupancy": 200, "max_occupancy": 202},
        {"min_occupancy": 0, "max_occupancy": 20},
    ],
)
def test_generated_instances_of_any_shape_are_solved(options):
    instance = santa.generate(2, options)
    result = anneal(santa, instance, iterations=20_000)
    assert result.cost == pytest.approx(santa.evaluate(instance, result.solution))


def test_days_that_must_be_filled_exactly_get_a_feasible_start():
    instance = instance_of([8, 7, 5, 3, 2] * 12, [[0]] * 60, 15, 20, 20)
    assert set(np.bincount(days_of(santa.start(instance, 0, PLAIN)), instance.size)[1:]) == {20}


def test_the_generator_is_seeded_and_favours_christmas_eve_and_weekends():
    instance = santa.generate(3)
    assert np.array_equal(instance.choices, santa.generate(3).choices)
    assert not np.array_equal(instance.choices[:99], santa.generate(4).choices[:99])
    assert len(instance.ids) == pytest.approx(1500, rel=0.03)
    demand = np.bincount(instance.choices[:, 0])
    assert demand[0] > 2 * demand[2:5].max() > 3 * demand[5:9].max()


@pytest.mark.parametrize(
    "options",
    [
        {"days": 0},
        {"days": 2.5},
        {"days": 10**9},
        {"min_occupancy": 301},
        {"max_occupancy": 400},
        {"accounting_weight": -1},
        {"start_share": 1.5},
        {"shortlist": -1},
        {"shortlist": 2.5},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        santa.start(santa.generate(0, options), 0, options)


@pytest.mark.parametrize(
    ("days", "message"),
    [([1, 2, 3], "each of 4 families"), ([1, 2, 3, 0], "family 3 has day 0")],
)
def test_evaluate_says_what_is_wrong(days, message):
    with pytest.raises(InfeasibleError, match=message):
        santa.evaluate(instance_of(*PICKY), days)


def test_the_drawing_shows_occupancy_between_its_limits():
    bars, limits = santa.draw(instance_of(*PICKY), [1, 3, 2, 1]).layers
    assert (bars.x, bars.y) == ([1, 2, 3], [2, 2, 1])
    assert (np.nanmin(limits.y), np.nanmax(limits.y)) == (1, 3)

import numpy as np
import pytest

from solvers import anneal
from solvers.compile.jit import jit
from solvers.kernel.acceptance import draw_threshold, threshold_table
from solvers.kernel.rng import new_rng
from tests.boltzmann import boltzmann_distance
from tests.solvers.toys import JUMP, TOY, landscape, only

EXACT = {"metropolis": lambda x: min(1, np.exp(-x)), "gibbs": lambda x: 1 / (1 + np.exp(x))}
HEIGHTS = [3, 0, 1, 5, 2, 0.5]


@jit
def count_accepted(table, rng, worsening, draws):
    count = 0
    for _ in range(draws):
        count += worsening <= draw_threshold(table, rng)
    return count


@pytest.mark.parametrize("rule", EXACT)
@pytest.mark.parametrize("worsening", [-3, -0.5, 0, 0.1, 1, 4, 8, 12])
def test_draws_are_accepted_at_the_rules_rate(rule, worsening):
    draws = 20_000_000
    expected = EXACT[rule](worsening) * draws
    count = count_accepted(threshold_table(rule), new_rng(0), float(worsening), draws)
    assert abs(count - expected) <= 4 * np.sqrt(expected) + 0.002 * expected


@pytest.mark.parametrize("rule", EXACT)
def test_the_table_is_right_further_into_the_tail_than_draws_can_reach(rule):
    rows = threshold_table(rule).reshape(41, -1)
    chances = 0.5 ** np.minimum(np.arange(1, 42), 40)
    for worsening in np.linspace(-8, 21, 500):
        accepted = chances @ (rows >= worsening).mean(axis=1)
        assert accepted == pytest.approx(EXACT[rule](worsening), rel=0.0032, abs=0)


def distance(params):
    state = TOY.start(landscape(HEIGHTS), 0)
    return boltzmann_distance(
        TOY, state, params, 1.5, dict(enumerate(HEIGHTS)), lambda state: int(state.place[0])
    )


@pytest.mark.parametrize("rule", EXACT)
def test_visits_follow_the_boltzmann_distribution(rule):
    assert distance({**JUMP, "rule": rule}) < 0.015


@pytest.mark.parametrize("rule", EXACT)
def test_a_biased_move_is_exact_only_with_the_hastings_factor(rule):
    assert distance({**only(hastings=1), "rule": rule}) < 0.015
    assert distance({**only(biased=1), "rule": rule}) > 0.15


@pytest.mark.parametrize(("rule", "rate"), [("metropolis", 1), ("gibbs", 0.5)])
def test_a_run_uses_the_rule_it_is_given(rule, rate):
    params = {**JUMP, "rule": rule, "T0": 1}
    trace = anneal(TOY, landscape([1, 1, 1]), params, iterations=100_000).trace
    assert trace.column("accepted").sum() / 100_000 == pytest.approx(rate, abs=0.01)


def test_a_temperature_of_zero_never_goes_uphill():
    trace = anneal(TOY, landscape(HEIGHTS), {**JUMP, "T0": 0}, iterations=10_000).trace
    assert trace.column("worsened").sum() == 0 < trace.column("improved").sum()

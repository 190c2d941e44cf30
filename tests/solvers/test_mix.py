import numpy as np
import pytest

from solvers import anneal
from tests.solvers.toys import TOY, landscape, only

JUMP, STAY, FAIL = (list(TOY.moves).index(move) for move in ("jump", "stay", "fail"))


def shares(params, iterations=1 << 21):
    """Return each move's share of the tries, as (bins, moves)."""
    result = anneal(TOY, landscape([1, 1]), {"T0": 1, **params}, iterations=iterations)
    tries = result.trace.column("tries")
    return tries / tries.sum(axis=1, keepdims=True)


def test_shares_follow_the_weights_and_zero_means_never():
    seen = shares(only(jump=5, stay=3, fail=2)).mean(axis=0)
    assert seen[[JUMP, STAY, FAIL]] == pytest.approx([0.5, 0.3, 0.2], abs=0.001)
    assert np.count_nonzero(seen) == 3


def test_weights_default_to_equal():
    assert shares({}).mean(axis=0) == pytest.approx(0.2, abs=0.001)


@pytest.mark.parametrize(("weight", "error"), [(1e-3, 0.06), (1e-4, 0.06), (1e-5, 0.3)])
def test_a_tiny_weight_gets_its_share(weight, error):
    seen = shares(only(fail=1, stay=weight), iterations=1 << 24)[:, STAY].mean()
    assert seen == pytest.approx(weight, rel=error)


@pytest.mark.filterwarnings("error")
def test_a_vanishing_weight_is_harmless():
    assert (shares(only(fail=1, stay=5e-324))[:, FAIL] == 1).all()


@pytest.mark.parametrize("iterations", [1, 777, 1025, 300_001])
def test_the_tries_reported_are_those_made(iterations):
    params = {**only(stay=1, fail=2), "T0": 1}
    trace = anneal(TOY, landscape([1]), params, iterations=iterations).trace
    assert (trace.column("tries")[:, STAY] == trace.column("accepted")[:, STAY]).all()
    assert trace.column("tries").sum() == iterations


def test_the_mix_slides_to_the_end_mix():
    seen = shares({**only(stay=4), "end_mix_stay": 1, "end_mix_fail": 3})
    middles = (np.arange(len(seen)) + 0.5) / len(seen)
    assert seen[:, FAIL] == pytest.approx(0.75 * middles, abs=0.002)


def test_a_move_that_is_never_accepted_fades_to_a_fiftieth():
    seen = shares({**only(stay=1, fail=1), "fade": 0.1})[:, FAIL]
    assert seen[0] == pytest.approx(0.5, abs=0.001)
    assert seen[1:] == pytest.approx(0.02 / 1.02, abs=0.001)


@pytest.mark.parametrize(("fade", "expected"), [(0.4, 1 / 2), (0.8, 5 / 13), (1, 1 / 3)])
def test_a_move_fades_in_proportion_to_its_shortfall(fade, expected):
    # Gibbs accepts half of the level jumps, which leaves them min(1, 0.5 / fade) of their weight.
    seen = shares({**only(jump=1, stay=1), "rule": "gibbs", "fade": fade})
    assert seen[1:, JUMP].mean() == pytest.approx(expected, abs=0.003)

import numpy as np
import pytest

from tests.tuner.reporting.studies import trace
from tuner.reporting.curves import Curves
from tuner.reporting.trace_diagnostics import diagnose

COMMAND = {"improved": None, "worsened": None}  # A command does not report these.


def said(*traces):
    return " ".join(diagnose(Curves(traces), "the defaults"))


def frozen_for(percent, cost=True, **columns):
    """A trace of 100 points, in whose last `percent` nothing happens."""
    busy = np.arange(100) < 100 - percent
    falling = 1000 + 10 * np.maximum(99 - percent - np.arange(100), 0)
    counts = {"accepted": 30 * busy, "improved": 15 * busy, "worsened": 10 * busy}
    return trace(100, cost=falling if cost else None, **counts | columns)


def with_move(**columns):
    """`flip` takes 1 s, accepts 100 and improves 50 times a point, and gains 100."""
    flip = {"seconds": 1, "accepted": 100, "improved": 50, "worsened": 0, "gain": 100}
    idle = {"seconds": 0.5, "accepted": 0, "improved": 0, "worsened": 0, "gain": 0}
    content = trace(moves=["flip"], **flip)
    content["moves"] |= trace(moves=["jump"], **idle | columns)["moves"]
    return content


def test_a_healthy_run_and_a_missing_trace_get_no_diagnosis():
    assert said(trace()) == said(trace(**COMMAND)) == said() == ""


@pytest.mark.parametrize("columns", [{}, COMMAND, {"cost": False}, {"cost": False, **COMMAND}])
def test_frozen_from_three_tenths_of_the_run(columns):
    assert "frozen for the last 40% of the run" in said(frozen_for(40, **columns))
    assert "frozen for the last 30% of the run" in said(frozen_for(30, **columns))
    assert said(frozen_for(29, **columns)) == ""


@pytest.mark.parametrize(
    ("offset", "creep", "frozen"),
    [
        (0, 0.09, True),  # A ten-thousandth of the cost of 1000 is 0.1.
        (0, 0.11, False),
        (1e9, 0.5, True),  # A thousandth of the fall of 590 is 0.59.
        (1e9, 0.7, False),
    ],
)
def test_a_cost_that_still_creeps_is_not_frozen(offset, creep, frozen):
    content = frozen_for(40)
    content["cost"] = [cost + offset for cost in content["cost"]]
    content["cost"][-1] -= creep
    assert ("frozen" in said(content)) == frozen


def test_without_a_cost_only_a_standstill_is_frozen():
    assert "frozen" in said(frozen_for(40, False, tries=1e6, accepted=9, **COMMAND))
    assert said(frozen_for(40, False, tries=1e6, accepted=11, **COMMAND)) == ""


def test_a_flat_best_so_far_in_a_hot_run_is_not_frozen():
    assert "still hot" in said(frozen_for(60, worsened=100))
    assert said(frozen_for(60, accepted=400, **COMMAND)) == ""


def test_frozen_must_be_the_usual_run():
    assert said(frozen_for(80), frozen_for(0), frozen_for(5)) == ""
    assert "last 50%" in said(frozen_for(80), frozen_for(50), frozen_for(5))


@pytest.mark.parametrize(("reach", "frozen"), [(0.95, True), (0.85, False)])
def test_a_trace_must_reach_near_the_end(reach, frozen):
    content = frozen_for(60)
    content["progress"] = [reach * progress for progress in content["progress"]]
    assert ("frozen" in said(content)) == frozen


def test_hot_from_one_worsening_in_fifty_tries():
    assert "still hot at the end: 2% of its last tries" in said(trace(worsened=21))
    assert said(trace(worsened=19)) == ""


def test_a_coarse_trace_says_nothing_of_the_end():
    assert "still hot" in said(trace(10, worsened=100))
    assert said(trace(9, worsened=100)) == ""


def test_acceptance_alone_is_hot_only_if_the_cost_wanders():
    wandering = 1000 + 50 * (np.arange(20) % 2)
    assert "still hot" in said(trace(cost=wandering, accepted=210, **COMMAND))
    assert said(trace(cost=wandering, accepted=190, **COMMAND)) == ""
    assert said(trace(accepted=900, **COMMAND)) == ""
    assert said(trace(cost=None, accepted=900, **COMMAND)) == ""


def test_an_idle_move_is_named_from_a_quarter_of_the_time():
    assert said(with_move()) == (
        "With the defaults, jump takes 33% of the time and earns next to nothing: "
        "it is never accepted."
    )
    assert "jump takes 25%" in said(with_move(seconds=0.34))
    assert said(with_move(seconds=0.33)) == ""


@pytest.mark.parametrize(
    ("column", "little", "enough"),
    [("accepted", 2, 2.1), ("improved", 1, 1.1), ("gain", 2, 2.1), ("gain", -2, -2.1)],
)
def test_any_sign_of_work_clears_a_move(column, little, enough):
    assert "jump" in said(with_move(**{column: little}))
    assert said(with_move(**{column: enough})) == ""


def test_a_plateau_move_and_one_at_equilibrium_are_not_idle():
    assert said(with_move(accepted=80)) == ""
    assert said(with_move(accepted=20, improved=10, worsened=10, gain=-0.1)) == ""


def test_untimed_moves_are_judged_by_tries_and_uncounted_ones_not_at_all():
    assert "jump takes 50% of the tries" in said(with_move(seconds=None))
    assert said(with_move(accepted=None)) == ""

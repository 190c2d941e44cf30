import math
import time

import numpy as np
import pytest

from solvers import anneal
from solvers.kernel.walk import Walk
from tests.solvers.toys import JUMP, TOY, jump, landscape, rugged, toy


def picked(instance, seed=0):
    return anneal(TOY, instance, JUMP, iterations=1, seed=seed).T0


@pytest.mark.parametrize("unit", [1e-12, 1e-3, 1, 1e15])
@pytest.mark.parametrize("idle", [0, 0.99])
def test_the_picked_temperature_follows_the_units_however_many_moves_change_nothing(unit, idle):
    # Between two levels, half of all jumps from below lead uphill, and an infinitely hot walk is
    # below half the time. A tenth of its climbs are made when p / (1 + p) = 1 / 20: p = 1 / 19.
    found = picked(landscape([unit, 0], idle=idle))
    assert found == pytest.approx(3.5 * unit / math.log(19), rel=0.25, abs=0)


def test_it_is_in_units_of_the_scale():
    scaled = anneal(toy(jump, scale=lambda _: 50), rugged(), iterations=1)
    assert picked(rugged()) == pytest.approx(50 * scaled.T0)


def test_a_flat_landscape_still_gets_a_temperature():
    assert 0 < picked(landscape([2, 2])) < math.inf


def test_picking_leaves_the_run_as_if_the_temperature_had_been_given():
    free = anneal(TOY, rugged(), JUMP, iterations=5000)
    given = anneal(TOY, rugged(), {**JUMP, "T0": free.T0}, iterations=5000)
    assert np.array_equal(free.trace.tally, given.trace.tally)


def test_slow_moves_are_sampled_less_before_a_timed_run(monkeypatch):
    tries, run_untracked = [], Walk.run_untracked

    def counted(walk, chunk):
        tries.append(chunk.stop - chunk.first)
        return run_untracked(walk, chunk)

    real_clock = time.thread_time
    monkeypatch.setattr(Walk, "run_untracked", counted)
    monkeypatch.setattr(time, "thread_time", lambda: real_clock() + sum(tries) / 1000)
    assert anneal(TOY, rugged(), JUMP, seconds=0.01).T0 > 0
    assert sum(tries[:-1]) < 500  # At 1 ms each. The last call replays the way to the best.

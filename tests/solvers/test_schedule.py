from typing import NamedTuple

import numpy as np
import pytest

from solvers import REJECTED, anneal, jit
from solvers.parameters.schedule import temperature
from tests.solvers.toys import toy


@pytest.mark.parametrize(
    ("progress", "paramA", "paramB", "expected"),
    [(0, 1, 4, 80), (0.5, 1, 4, 10), (0.25, 1, 0, 60), (1, 0, 3, 10), (0.5, 2, 2, 10)],
)
def test_values(progress, paramA, paramB, expected):
    assert temperature(progress, 80, paramA, paramB) == pytest.approx(expected)


class Log(NamedTuple):
    rows: np.ndarray
    count: np.ndarray


@jit
def note(log, rng, step):
    log.rows[log.count[0], 0], log.rows[log.count[0], 1] = step.progress, step.temperature
    log.count[0] += 1
    return REJECTED


@jit
def one(log):
    return 1


def steps_seen(iterations, **overrides):
    log = Log(np.zeros((iterations, 2)), np.zeros(1, int))
    seen = np.zeros_like(log.rows)
    problem = toy(
        note, start=lambda *_: log, cost=one, feasible=one, solution=lambda _: None, **overrides
    )
    params = {"T0": 80, "paramA": 1.5, "paramB": 2}
    anneal(
        problem, None, params, iterations=iterations, on_progress=lambda *_: np.copyto(seen, log[0])
    )
    return seen.T


@pytest.mark.parametrize(("iterations", "error"), [(1, 0), (1000, 1e-12), (100_003, 1 / 2000)])
def test_moves_see_the_schedule(iterations, error):
    progress, level = steps_seen(iterations)
    assert np.abs(progress - (np.arange(iterations) + 0.5) / iterations).max() <= error
    assert level == pytest.approx(temperature(progress, 80, 1.5, 2))
    assert (np.diff(level) <= 0).all()


def test_scale_is_the_unit_of_the_temperature():
    assert steps_seen(10, scale=lambda _: 7)[1] == pytest.approx(7 * steps_seen(10)[1])

"""Comparing a walk's visits at a fixed temperature with the exact Boltzmann distribution."""

from collections import Counter

import numpy as np

from solvers.kernel.walk import Walk


def boltzmann_distance(
    problem, state, params, temperature, costs, identify, samples=20_000, stride=37
):
    """Return the total variation distance between the visits and exp(-cost / T), normalised.

    `costs` maps every state's identity to its cost, and `identify(state)` gives that identity.
    """
    settings = problem.settings(params)
    walk = Walk(problem, state, seed=1, rule=settings.rule)
    chunk = walk.steady(walk.pattern(np.array(settings.mix)), temperature, stride, progress=1.0)
    visits = Counter()
    for sample in range(samples):
        walk.run_untracked(chunk._replace(first=sample * stride, stop=(sample + 1) * stride))
        visits[identify(state)] += 1
    assert set(visits) <= set(costs), "the walk left the space"
    values = np.array(list(costs.values()), dtype=float)
    exact = np.exp((values.min() - values) / temperature)
    seen = np.array([visits[key] for key in costs]) / samples
    return np.abs(seen - exact / exact.sum()).sum() / 2

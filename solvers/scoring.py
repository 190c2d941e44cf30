"""Scoring a solution for a problem without `evaluate`, by putting it in a start state."""

import math
from typing import Any

import numpy as np

from solvers.compiler import interpreting, python_of
from solvers.errors import InfeasibleError, file_error
from solvers.heat import accepting_all
from solvers.problem import Problem
from solvers.state import lasting_arrays
from solvers.walk import Walk

_SAMPLES, _TRIES_BETWEEN = 30, 101


def score_in_state(problem: Problem, instance: Any, solution: Any) -> float:
    """A short random walk shows if the solution alone decides the cost, and what one looks like."""
    state, other = (problem.start(instance, seed) for seed in (0, 1))
    refusal = file_error(problem.name, None, "define `evaluate(instance, solution)` to score files")
    if problem.defines("solution") or problem.options_of("start", {}) or not lasting_arrays(state):
        raise refusal
    slot, walked = (next(iter(lasting_arrays(s).values())) for s in (state, other))
    walk, (_, cost, feasible) = Walk(problem, other, seed=0), problem.compiled_for(state)
    pattern = walk.pattern(np.ones(len(problem.moves)))
    tries, samples = accepting_all(walk, pattern, problem.scale(instance), 0), [slot.flatten()]
    for first in range(0, _SAMPLES * _TRIES_BETWEEN, _TRIES_BETWEEN):
        walk.wander(tries._replace(first=first, stop=first + _TRIES_BETWEEN))
        slot[...] = walked
        if not math.isclose(cost(state), cost(other)) or feasible(state) != feasible(other):
            raise refusal
        samples.append(walked.flatten())

    slot[...] = _checked(np.ravel(solution), np.array(samples)).reshape(slot.shape)
    # In the interpreter every index is checked.
    modules = problem.project.modules if problem.project else []
    with problem.running("scoring the solution"), interpreting(modules):
        try:
            if not python_of(problem.feasible)(state):
                raise InfeasibleError("`feasible` rejects it")
            return float(python_of(problem.cost)(state))
        except IndexError as error:
            raise InfeasibleError(f"a value is out of range: {error}") from None


def _checked(values: Any, samples: Any) -> Any:
    if len(values) != samples.shape[1]:
        raise InfeasibleError(f"it has {len(values)} values, not {samples.shape[1]}")
    with np.errstate(all="ignore"):
        stored = values.astype(samples.dtype)
    wrong = ~np.isfinite(values)
    if samples.dtype.kind != "f":
        wrong |= (stored != values) | ((values < 0) & (samples.min() >= 0))
    if wrong.any():
        raise InfeasibleError(f"value {wrong.argmax() + 1} cannot be {values[wrong.argmax()]:g}")
    contents = np.sort(samples)
    only_rearranged = (contents == contents[0]).all() and (samples != samples[0]).any()
    if only_rearranged and not np.array_equal(np.sort(stored), contents[0]):
        span = f"{contents[0, 0]} to {contents[0, -1]}"
        raise InfeasibleError(f"it is not a rearrangement of the start's values, {span}")
    return stored

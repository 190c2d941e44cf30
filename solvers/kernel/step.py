"""What the loop tells a move, and what a move answers.

A move is ``move(state, rng, step) -> delta``. It proposes a change, and keeps it only if
``accepts(step, delta)``. It then returns the change in cost; otherwise it leaves the state as it
found it and returns `REJECTED`, as it does for a proposal that is invalid or changes nothing.
"""

import math
from typing import Any, NamedTuple

from solvers.compile.jit import jit

REJECTED = math.inf


class Step(NamedTuple):
    threshold: float  # the largest worsening to accept; a move may give up once it is past it
    temperature: float  # in units of cost
    progress: float  # from 0 to 1 over the run


@jit
def accepts(step: Step, delta: Any, log_ratio: float = 0.0) -> bool:
    """Say whether to keep a change that raises the cost by `delta`.

    An asymmetric move passes the Hastings factor as
    ``log_ratio = log(P(proposing the way back) / P(proposing this change))``.
    """
    if log_ratio == 0.0:  # Decided at compile time when the argument is left out.
        return delta <= step.threshold
    return delta <= step.threshold + step.temperature * log_ratio

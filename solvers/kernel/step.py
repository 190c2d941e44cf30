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
    """What a move needs to know about the present try.

    Attributes
    ----------
    threshold : float
        The largest rise in cost to accept. A move may stop as soon as its delta is above it.
    temperature : float
        In units of cost.
    progress : float
        From 0 to 1 over the run.
    """

    threshold: float
    temperature: float
    progress: float


@jit
def accepts(step: Step, delta: Any, log_ratio: float = 0.0) -> bool:
    """Say whether to keep a change that raises the cost by `delta`.

    An asymmetric move passes the Hastings factor as
    ``log_ratio = log(P(proposing the way back) / P(proposing this change))``.
    """
    if log_ratio == 0.0:  # Decided at compile time when the argument is left out.
        return delta <= step.threshold
    return delta <= step.threshold + step.temperature * log_ratio


# Set here, because a docstring in the function would change fingerprints; see `solvers.kernel`.
accepts.__doc__ = """Say whether to keep a change: ``delta <= threshold + temperature * log_ratio``.

Under the Metropolis rule the probability is ``min(1, exp(log_ratio - delta / temperature))``.
All calls with one `step` use the same random threshold.

Parameters
----------
step : Step
    The move's own argument.
delta : float
    The rise in cost.
log_ratio : float
    For an asymmetric move, the logarithm of the Hastings factor:
    ``log(P(proposing the reverse change) / P(proposing this change))``.

Returns
-------
bool
"""

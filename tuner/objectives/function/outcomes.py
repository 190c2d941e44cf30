"""From what a function returned or raised to the outcome of its run."""

import reprlib
import traceback
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from solvers.common.errors import InputError
from solvers.parameters.formulas import checked_features
from solvers.parameters.settings import is_finite
from tuner.core.runs import Outcome, Status

_FRAMES_SHOWN = 5
_LONGEST_REASON, _LONGEST_STDERR = 300, 4000  # characters


def outcome_of_error(error: BaseException, seconds: float) -> Outcome:
    """Return the failed run for an exception, without the frame that caught it."""
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    summary = traceback.TracebackException(type(error), error, frames, limit=-_FRAMES_SHOWN)
    reason = f"{type(error).__name__}: {summary}".splitlines()[0].removesuffix(": ")
    stderr = "".join(summary.format())[-_LONGEST_STDERR:]
    return Outcome(Status.CRASH, seconds=seconds, reason=reason[:_LONGEST_REASON], stderr=stderr)


def outcome_of_result(result: Any, seconds: float, feature_names: Sequence[str]) -> Outcome:
    """Check what a function returned.

    Parameters
    ----------
    result
        A number or an `Outcome`, if the function is correct.
    seconds
        The time that the call took.
    feature_names
        The features that a good run must give.

    Returns
    -------
    Outcome
        A new one, whose score is a finite float unless the run failed.
    """
    if not isinstance(result, Outcome):
        result = Outcome(Status.OK, result)
    outcome = replace(result, seconds=float(result.seconds or seconds), solution=None)
    if not outcome.ok:
        reason = outcome.reason or f"the function returned the status {outcome.status}"
        return _failed(outcome, outcome.status, reason)
    score: Any = outcome.score
    if isinstance(score, np.ndarray) and score.ndim == 0:
        score = score.item()
    if isinstance(score, Decimal):
        score = float(score)
    if reason := _why_not_a_score(score):
        return _failed(outcome, Status.NO_SCORE, reason)
    outcome.score = float(score)
    if not feature_names:
        return replace(outcome, features=None)
    try:
        features = checked_features(outcome.features or {}, "Outcome.features")
    except InputError as error:
        return _failed(outcome, Status.NO_FEATURE, str(error))
    for name in feature_names:
        if name not in features:
            fix = f'return Outcome("ok", score, features={{"{name}": ...}})'
            return _failed(outcome, Status.NO_FEATURE, f"the run gave no feature {name}; {fix}")
    return replace(outcome, features={name: features[name] for name in feature_names})


def _failed(outcome: Outcome, status: Status, reason: str) -> Outcome:
    return replace(outcome, status=status, score=None, reason=reason, features=None, mark=None)


def _why_not_a_score(score: Any) -> str:
    if score is None:
        return "the function returned None; end it with `return score`"
    if isinstance(score, tuple | list | dict | np.ndarray):
        return f"the function returned a {type(score).__name__}; return only the score, one number"
    if isinstance(score, bool) or not isinstance(score, Real):
        return f"the function returned {reprlib.repr(score)}, which is not a number"
    if not is_finite(score):
        return "the function returned nan, inf or a number too large for a float"
    return ""

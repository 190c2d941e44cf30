"""What the traces of one configuration show to be wrong; see docs/reference/report.md."""

from collections.abc import Iterator

import numpy as np

from tuner.reporting.curves import BINS, MOVES, RUNS, Curves, total
from tuner.search.axes import Array

_FEWEST_POINTS = 10  # A coarser trace cannot tell the end of a run from its middle.
_NEAR_THE_END = 0.9
_FROZEN_SHARE = 0.3
_STILL_OF_RANGE, _STILL_OF_COST = 1e-3, 1e-4
_FROZEN_RATE = 1e-5
_HOT_WORSENED, _HOT_ACCEPTED = 0.02, 0.2
_COSTLY_SHARE, _IDLE_SHARE = 0.25, 0.02


def diagnose(curves: Curves, subject: str) -> list[str]:
    """Return a sentence for each finding. `subject` names the settings, as in "the defaults"."""
    if not curves.runs:
        return []
    findings = list(_idle_moves(curves))
    if curves.bins >= _FEWEST_POINTS:
        findings[:0] = [*_frozen(curves)] or [*_hot(curves)]
    return [f"With {subject}, {finding}." for finding in findings]


def _ending(curves: Curves, values: Array) -> Array:
    """Return a curve up to its last known bin, or nothing if it stops well before the end."""
    known = np.flatnonzero(np.isfinite(values))
    reached = len(known) and curves.progress[known[-1]] >= _NEAR_THE_END
    return values[: known[-1] + 1 if reached else 0]


def _frozen(curves: Curves) -> Iterator[str]:
    worsened, accepted = curves.rate("worsened", MOVES), curves.rate("accepted", MOVES)
    changed = worsened + curves.rate("improved", MOVES)
    changed = np.where(np.isnan(changed), accepted, changed)
    # A solver may report its best cost so far, which stands still in a hot run too.
    hot = np.where(np.isnan(worsened), accepted >= _HOT_ACCEPTED, worsened >= _HOT_WORSENED)
    shares = []
    for run in range(curves.runs):
        if len(cost := _ending(curves, curves.cost[run])):
            still = _settled(cost) & ~hot[run, : len(cost)]
        else:
            still = _ending(curves, changed[run]) <= _FROZEN_RATE
        shares.append(np.cumprod(still[::-1]).sum() / curves.bins)
    if (share := np.median(shares)) >= _FROZEN_SHARE:
        yield (
            f"the search is frozen for the last {share:.0%} of the run, "
            "time that a warmer ending might put to use"
        )


def _settled(cost: Array) -> Array:
    """Tell for each bin whether the cost was at its final value when the bin began and ended."""
    tolerance = min(_STILL_OF_RANGE * np.ptp(cost), _STILL_OF_COST * abs(cost[-1]))
    there = np.abs(cost - cost[-1]) <= tolerance
    return there & np.append(False, there[:-1])


def _hot(curves: Curves) -> Iterator[str]:
    worsened, accepted = (
        np.append(np.nan, _ending(curves, curves.rate(column, (RUNS, MOVES))))[-1]
        for column in ("worsened", "accepted")
    )
    start = "the search is still hot at the end"
    if worsened >= _HOT_WORSENED:
        yield f"{start}: {worsened:.0%} of its last tries are accepted changes for the worse"
    elif np.isnan(worsened) and accepted >= _HOT_ACCEPTED:
        # Moves across a plateau are accepted at any temperature, so the cost must wander too.
        steps = np.diff(curves.cost[:, -max(curves.bins // 5, 4) :])
        if ((steps > 0).any(axis=1) & (steps < 0).any(axis=1)).mean() > 0.5:
            yield f"{start}: it accepts {accepted:.0%} of its last tries and the cost still wanders"


def _idle_moves(curves: Curves) -> Iterator[str]:
    """Net gain alone proves nothing: it is noise at equilibrium, and zero across a plateau."""
    column, word = curves.effort
    effort, accepted = curves.share(column), curves.share("accepted")
    improved, gain = curves.share("improved"), np.abs(curves.share("gain"))
    counts = total(curves["accepted"], (RUNS, BINS))
    for number, move in enumerate(curves.moves):
        earns = improved[number] > _IDLE_SHARE or gain[number] > _IDLE_SHARE
        if effort[number] >= _COSTLY_SHARE and accepted[number] <= _IDLE_SHARE and not earns:
            evidence = "it is never accepted"
            if counts[number]:
                evidence = f"it makes {100 * accepted[number]:.2g}% of the accepted moves"
            yield (
                f"{move} takes {effort[number]:.0%} of the {word} "
                f"and earns next to nothing: {evidence}"
            )

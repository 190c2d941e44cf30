"""A sweep's findings in words, for the terminal and the page."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tuner.core.cases import ENOUGH_TO_HOLD_OUT, IGNORED
from tuner.jobs.sweep.lengths import ITERATIONS
from tuner.jobs.tune.diagnostics import failures
from tuner.reporting.text import aligned
from tuner.stats.gain import Gain

if TYPE_CHECKING:
    from tuner.jobs.sweep.answer import SweepResult

_LEAST_GROWTH = 0.1  # of the growth in run time that the ladder asks for


def interval(gain: Gain | None) -> str:
    return (
        f"{gain.text(gain.mean)} ({gain.text(gain.low)} to {gain.text(gain.high)})" if gain else ""
    )


def trend_verdict(result: "SweepResult") -> tuple[str, str]:
    """Return a label and a sentence."""
    if result.T0 is None:
        return "No T0", "No starting temperature is tuned, so there is no trend to show."
    name, trend = result.T0.name, result.trend
    if trend is None:
        return "Unfinished", f"There are too few runs yet to say how the best {name} moves."
    if trend.factor.low > 1:
        return "Hotter", f"Longer runs should start hotter: the best {name} rises with the length."
    if trend.factor.high < 1:
        return "Colder", f"Longer runs should start colder: the best {name} falls with the length."
    return "No clear trend", f"The best {name} was not shown to move with the length."


def trend_size(result: "SweepResult") -> str:
    if not (result.trend and result.T0):
        return ""
    mean, low, high = result.trend.factor
    return (
        f"Each doubling of the length multiplies the best {result.T0.name} by {mean:.3f} "
        f"(95% interval {low:.3f} to {high:.3f})."
    )


def common_shape(result: "SweepResult") -> str:
    profile = next((rung.profile for rung in result.rungs if rung.profile), None)
    if not (profile and profile.shape and result.T0):
        return ""
    ends = {p.name for p in result.space.tuned if p.role == "T1"}
    parts = [
        f"{name} = {float(value) / profile.best.mean:.2g} * {result.T0.name}"
        if name in ends
        else f"{name} = {value}"
        for name, value in profile.shape.items()
    ]
    return f"To be comparable, the best {result.T0.name} is given for {' and '.join(parts)}."


def speed(result: "SweepResult") -> str:
    checked = [rung for rung in result.rungs if rung.speed_gain]
    if not checked:
        return ""
    first, last = checked[0], checked[-1]
    parts = {
        f"{interval(r.speed_gain)} at {result.ladder.text(r.length)}": 0 for r in (first, last)
    }
    return f"Twice the speed would gain {', and '.join(parts)}."


def warnings(result: "SweepResult") -> Iterator[str]:
    notes, rungs = result.store.notes, result.rungs
    yield from failures(result.store)
    first, last = rungs[0], rungs[-1]
    if first.seconds and last.seconds:
        asked = last.length / first.length - 1
        if last.seconds / first.seconds - 1 < _LEAST_GROWTH * min(asked, 3):
            variable = "ITERATIONS" if result.ladder.unit == ITERATIONS else "TIME_LIMIT"
            yield (
                f"The longest runs took {last.seconds:.3g} s, and the shortest {first.seconds:.3g}"
                f" s. Either the solver ignores {variable}, or all these lengths are too short."
            )
    if result.trend and (thin := [result.ladder.text(r.length) for r in rungs if not r.profile]):
        yield f"The trend leaves out {' and '.join(thin)}, for lack of runs. Give a larger budget."
    if notes.get("seeding") == IGNORED and not notes["held_out"]:
        yield (
            "The solver ignores SEED, so only unseen instances can measure a gain. "
            f"Give at least {ENOUGH_TO_HOLD_OUT[IGNORED]} (20 or more is better), or use SEED."
        )
    elif not all(rung.speed_gain for rung in rungs):
        yield "Too few paired runs to measure every gain. Run it again, with a larger budget."


def summary(result: "SweepResult") -> list[str]:
    best = f"best {result.T0.name}" if result.T0 else ""
    rows = [("length", "runs", best, "gain of twice the speed", "gain of tuning")]
    rows += [
        (
            result.ladder.text(rung.length),
            f"{rung.runs:,}",
            rung.profile.best.text() if rung.profile else "",
            interval(rung.speed_gain),
            interval(rung.tuning_gain),
        )
        for rung in result.rungs
    ]
    lines = [
        f"{result.name}: {trend_verdict(result)[1]}",
        trend_size(result),
        speed(result),
        *aligned(rows),
        f"Brackets hold 95% intervals. {common_shape(result)}".rstrip(),
        f"{result.store.run_count:,} runs. The tuned parameters are in sweep.csv.",
        *(f"Warning: {warning}" for warning in result.warnings),
    ]
    return list(filter(None, lines))

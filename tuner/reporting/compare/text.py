"""A comparison in sentences, for the terminal and the page alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tuner.config.options import Options
from tuner.core.cases import ENOUGH_TO_HOLD_OUT, IGNORED
from tuner.jobs.tune.answer import shown
from tuner.reporting.text import aligned, counted
from tuner.stages.arm import searched_space
from tuner.stats.ranking import DROP, KEEP, UNCLEAR, interval_text
from tuner.storage.folder import PAGE

if TYPE_CHECKING:
    from tuner.jobs.compare.answer import CompareResult

_THIN_TUNING, _FEW_CASES = 25, 8
_UNEVEN = 1.3  # a ratio that is no longer about equal
_ACTIONS = {KEEP: "Keep {}", DROP: "Drop {}", UNCLEAR: "{} was not shown to help"}


def footing(options: Options, is_command: bool) -> str:
    """Say what is equal in every run."""
    if options.iterations:
        moves = counted(options.iterations, "move")
        return f"at equal moves ({moves} a run), not equal time, so a slow move pays nothing"
    if options.run_time:
        return f"at equal time ({'TIME_LIMIT is ' * is_command}{options.run_time:g} s a run)"
    return "each for as long as the solver chose" if is_command else "at equal time"


def answer(result: "CompareResult") -> str:
    if not result.leader:
        return "There is no ranking yet."
    if not result.tied:
        return f"{result.leader} is the best strategy."
    if len(result.tied) == len(result.strategies) - 1:
        return f"No strategy was told apart from the leader, {result.leader}."
    others = result.tied[0] if len(result.tied) == 1 else counted(len(result.tied), "other")
    return f"{result.leader} leads, tied with {others}."


def conditions(result: "CompareResult") -> str:
    notes, runs = result.store.notes, next(iter(result.final_runs.values()), [])
    if not result.leader:
        if runs and not result.ranking.unit:
            return "Every run of the final failed."
        return "The final is not over. If the comparison has stopped, run it again to resume."
    instances = counted(len({case.instance for case, _ in runs}), "instance")
    cases = counted(len(runs), "fresh case" if notes["final_is_fresh"] else "case")
    who = "All" if len(result.final_runs) == len(result.strategies) else "All that work"
    return (
        ", ".join(
            filter(None, [f"{who} ran the same {cases} on {instances}", notes.get("footing")])
        )
        + "."
    )


def advice(result: "CompareResult") -> list[str]:
    ordered = sorted(result.advice, key=lambda one: list(_ACTIONS).index(one.action))
    lines = [f"{_ACTIONS[one.action].format(one.move)}: {one.reason}." for one in ordered]
    if sum(one.action != KEEP for one in result.advice) > 1:
        lines.append("Drop one move at a time: two moves may each stand in for the other.")
    return lines


def cautions(result: "CompareResult") -> Iterator[str]:
    notes = result.store.notes
    if failed := int((result.runs["status"] != "ok").sum()):
        yield f"{counted(failed, 'run')} failed. The report gives reasons, and commands to repeat."
    if not result.leader:
        return
    if result.ranking.failed[result.leader]:
        yield "Every strategy failed in some runs of the final. The leader failed least."
    finalists = result.comparison[result.comparison["runs"] > result.comparison["failed"]]
    tunable = [
        name
        for name in finalists["strategy"]
        if searched_space(result.strategies[name].parameters, notes["sampler"]).tuned
    ]
    fewest = min((len(result.tuning_runs[name]) for name in tunable), default=_THIN_TUNING)
    if fewest < _THIN_TUNING:
        yield f"A strategy was tuned on only {fewest} runs. A larger budget may change the order."
    if not notes["final_is_fresh"]:
        yield (
            "The solver ignores SEED, so only unseen instances can tell strategies apart. "
            f"Give at least {ENOUGH_TO_HOLD_OUT[IGNORED]} (20 or more is better), or use SEED."
        )
    elif result.tied and (gain := result.standings[0].gain) and gain.observations < _FEW_CASES:
        more = "instances" if gain.observations == notes["final_instances"] else "budget"
        yield f"The final is too small to tell much apart. Give it more {more}."
    seconds = finalists[finalists["failed"] == 0].set_index("strategy")["mean_seconds"]
    if len(seconds) and seconds.max() > max(_UNEVEN * seconds.min(), seconds.min() + 0.02):
        yield (
            f"Time was not equal: a run of {seconds.idxmax()} took {seconds.max():.3g} s, "
            f"and one of {seconds.idxmin()} {seconds.min():.3g} s."
        )


def summary(result: "CompareResult") -> str:
    lines = [f"{result.name}: {answer(result)}", conditions(result)]
    if result.ranking.leader:
        rows = [("strategy", "verdict", "gain over leader", "95% interval, corrected")]
        for one in result.standings:
            gain = one.gain if one.name != result.ranking.leader else None
            ends = (gain.text(gain.mean), interval_text(gain)) if gain else ("", "")
            rows.append((one.name, one.verdict, *ends))
        lines += aligned(rows)
    lines += [f"{name}: {text}" for name, text in result.troubles.items()]
    lines += advice(result)
    if result.leader and result.params:
        values = " ".join(f"{name}={shown(value)}" for name, value in result.params.items())
        lines.append(f"Parameters of {result.leader}: {values}")
    lines.append(f"{counted(result.store.run_count, 'run')} in all.")
    lines += [f"Warning: {warning}" for warning in result.warnings]
    return "\n".join([*lines, f"Report: {result.folder / PAGE}"])

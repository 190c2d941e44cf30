"""The length that an answer holds for, and what shorter runs found."""

from typing import Any

from tuner.core.text import counted
from tuner.jobs.tune.answer import TuneAnswer
from tuner.reporting.html.frame import Section, Table, cell
from tuner.stages.short_result import searched_lengths, were_misleading


def length_text(result: TuneAnswer) -> str:
    """Return the length of a full run, in words."""
    if result.info.length:
        return str(result.info.length)
    if result.length:
        return f"the solver's own time limit ({result.length})"
    return "the solver's own length"


def length_entry(result: TuneAnswer) -> dict[str, Any]:
    """Return the `length` of best.json. Its unit is the name of the option that sets it."""
    length = result.length
    return {
        "amount": length and length.amount,
        "unit": length and length.unit.value,
        "own": result.info.length is None,
        "short_runs": [
            {"amount": arm.length.amount, "runs": arm.run_count}
            for arm in searched_lengths(result.store)
        ],
    }


def length_sentences(result: TuneAnswer) -> str:
    text = f"The answer holds for runs of {length_text(result)}."
    arms = searched_lengths(result.store)
    if not arms:
        return text
    ends = " to ".join(dict.fromkeys(str(arm.length) for arm in (arms[0], arms[-1])))
    runs = f"{counted(sum(arm.run_count for arm in arms), 'shorter run')} ({ends})"
    if were_misleading(result.store):
        return f"{text} The gain in {runs} did not hold at that length, so they were ignored."
    return f"{text} The search also made {runs}; the check uses only full ones."


def section(result: TuneAnswer) -> Section:
    """The best parameters at each length, beside the candidate."""
    names = [parameter.name for parameter in result.space.tuned]
    found = [
        (str(arm.length), arm.run_count, arm.candidate().params)
        for arm in searched_lengths(result.store)
    ]
    if found:
        found.append(("Full length: candidate", result.arm.run_count, result.candidate))
    rows = [
        [label, runs, *(cell(params[name], ".4g") for name in names)]
        for label, runs, params in found
    ]
    note = "Each short length's values are the best by its own runs alone, and were not checked."
    table = Table("", ["Length", "Runs", *names], rows, note)
    return Section("lengths", "Short runs", length_sentences(result), [table])

"""The top of the page: the verdict, and the parameters to use."""

import json
import shlex

from tuner.core.runs import Params, Value
from tuner.jobs.tune.answer import TuneResult
from tuner.reporting.arms import Side
from tuner.reporting.diagnoses import diagnose
from tuner.reporting.html.frame import Block, Code, Group, Headline, Notes, Table, cell
from tuner.reporting.text import without_home
from tuner.reporting.tune.formulas import findings as formula_findings
from tuner.stats.gain import PERCENT
from tuner.stats.verdict import IMPROVED, KEEP_DEFAULTS


def headline(result: TuneResult) -> Headline:
    gain, notes = result.gain, result.store.notes
    higher = notes["direction"] == "maximize"
    facts = []
    if gain:
        facts.append(("Gain over the defaults", gain.text(gain.mean)))
        facts.append(("95% interval", f"{gain.text(gain.low)} to {gain.text(gain.high)}"))
    facts.append(("Solver runs", f"{result.store.run_count:,}"))
    if result.store.run_count:
        facts.append(("Instances run", f"{result.runs['instance'].nunique():,}"))
        facts.append(("Typical run", f"{result.runs['seconds'].median():.3g} s"))
    facts.append(("Better score", "higher" if higher else "lower"))

    if result.judgement.reason == "defaults_fail":
        verdict, text = "Improved", "The tuned parameters fail less often than the defaults."
    elif result.verdict == IMPROVED and gain:
        size = gain.text(gain.mean).removeprefix("+")
        unit = "" if gain.unit == PERCENT else " on average"
        subject = "formulas" if result.formulas else "parameters"
        verdict, text = "Improved", f"The tuned {subject} score {size} better{unit}."
    elif result.verdict == KEEP_DEFAULTS:
        verdict, text = "Keep the defaults", "Nothing was shown to beat the defaults."
    else:
        verdict, text = "Unchecked", "There is no checked answer yet."
    return Headline(verdict, text, result.judgement.explanation, facts, result.verdict == IMPROVED)


def blocks(result: TuneResult, sides: list[Side]) -> list[Block]:
    ranges = {effect.name: effect.as_good_text for effect in result.effects}
    ranges.update({p.name: "fixed" for p in result.space.parameters if p.fixed})
    note = "A range holds while the other parameters stay as they are."
    if result.formulas:
        note += " Ranges are for a typical instance; the values are the best constants."
    table = Table(
        "Parameters",
        ["Name", *(side.name for side in sides), "As good as the best"],
        [
            [name, *(cell(side.params[name], ".10g") for side in sides), ranges.get(name, "")]
            for name in result.worth_showing(result.defaults)
        ],
        note if result.effects else "",
    )
    constants = result.worth_showing(result.params)
    code = Code(
        "Use these" if result.verdict == IMPROVED else "Use the defaults",
        _with_formulas(result) if result.formulas else assignments(constants),
    )
    findings = [sentence for side in sides for sentence in diagnose(side.curves, side.subject)]
    return [
        Group("", [table, code], columns=2),
        Notes("Warnings", list(map(without_home, result.warnings)), warning=True),
        Notes("What the runs show", [*formula_findings(result), *findings]),
    ]


def _with_formulas(result: TuneResult) -> str:
    formulas, constants = result.formulas, result.worth_showing(result.params)
    lines = [f"{name} = {formulas.text(name)}" for name in formulas.by_parameter]
    lines.append(
        assignments({k: v for k, v in constants.items() if k not in formulas.by_parameter})
    )
    lines += [
        f"# {name} is clamped to {s.low:g} to {s.high:g}." for name, s in formulas.ranges.items()
    ]
    lines += ["# Scale the mix to sum to 1."] * bool(formulas.mixes(constants))
    return "\n".join([*filter(None, lines), "# `export` prints it as code."])


def assignments(params: Params) -> str:
    return "\n".join(f"{name}={_literal(value)}" for name, value in params.items())


def _literal(value: Value) -> str:
    return shlex.quote(value) if isinstance(value, str) else json.dumps(value)

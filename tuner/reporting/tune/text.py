"""A tuning study in sentences, for the terminal and the page."""

from tuner.core.parameters import MIX_ROLE
from tuner.core.runs import Params, Status
from tuner.core.text import shown
from tuner.jobs.tune.answer import TuneAnswer
from tuner.reporting.text import aligned, better_score, seed_ignored
from tuner.stats.verdict import Judgement, Reason


def worth_showing(result: TuneAnswer, params: Params) -> Params:
    """Leave out the weight of a mix's only move, which is always 1."""
    weights = [p for p in result.space.parameters if p.role == MIX_ROLE]
    alone = [p.name for p in weights if sum(q.phase == p.phase for q in weights) == 1]
    return {name: value for name, value in params.items() if name not in alone}


def explanation(result: TuneAnswer) -> str:
    """Return the reason for the verdict."""
    validation, judgement = result.validation, result.judgement
    if not (validation and validation.finished):
        return (
            "The study stopped before its check. Run the same command again to continue. "
            "If all runs are used, increase --runs."
        )
    if not validation.plan.fresh:
        return seed_ignored("check the candidate")
    rescued, broken = judgement.only_baseline_failed, judgement.only_challenger_failed
    failures = (
        f"The defaults failed in {rescued} of {judgement.pairs} runs where the candidate did not"
    )
    both_ways = f"{failures}, against {broken} the other way."
    if judgement.reason is Reason.DEFAULTS_FAIL:
        if judgement.gain:
            return f"{both_ways} The gain counts only the pairs in which both succeeded."
        return both_ways
    if judgement.reason is Reason.CANDIDATE_FAILS:
        text = f"The candidate failed in {broken} of {judgement.pairs} runs"
        text += " where the defaults did not."
        return f"{text} {failures}." if rescued else text
    if judgement.reason is Reason.STOPPED:
        text = "Too few runs succeeded to check the candidate. Run it again with a larger budget."
        return f"{failures}. {text}" if rescued else text
    if rescued > broken and judgement.reason is not Reason.BETTER:
        return f"{failures}. That may be chance. {_to_decide(result)}"
    text = _by_score(result, judgement, validation.plan.held_out)
    return f"{text} {both_ways}" if broken else text


def _by_score(result: TuneAnswer, judgement: Judgement, held_out: int) -> str:
    gain = judgement.gain
    assert gain
    where = (
        f"{gain.observations} unseen instances" if held_out else f"{judgement.pairs} fresh seeds"
    )
    if judgement.reason is Reason.BETTER:
        return f"It beat the defaults on {where}."
    if gain.high < 0:
        return f"The defaults did better on {where}."
    if judgement.reason is Reason.AS_GOOD:
        return f"The defaults are as good: on {where}, any gain is much smaller than a run's noise."
    if judgement.reason is Reason.TOO_FEW_INSTANCES:
        return (
            f"{where.capitalize()} are too few to tell the gain from noise. To decide, give about "
            f"{2 * (judgement.pairs_needed or 0)} instances in all, "
            f"and --runs {judgement.more_runs}."
        )
    return f"The budget was too small to tell the gain from noise on {where}. {_to_decide(result)}"


def _to_decide(result: TuneAnswer) -> str:
    runs = len(result.runs) + (result.judgement.more_runs or 0)
    return f"To decide, run the same command with --runs {runs}."


def summary(result: TuneAnswer) -> list[str]:
    lines = [f"{result.name}: {result.verdict}. {explanation(result)}"]
    if result.gain:
        tested = "formulas" if result.formulas else "candidate"
        lines.append(f"Gain of the {tested} over the defaults: {result.gain}")
    ranges = {effect.name: effect.as_good_text for effect in result.effects}
    for name in result.validated_formulas.by_parameter.keys() & ranges:
        ranges[name] += " on a typical instance"
    rows = [("", "candidate", "default", "as good as the best" if ranges else "")]
    for name, default in worth_showing(result, result.defaults).items():
        rows.append((name, shown(result.candidate[name]), shown(default), ranges.get(name, "")))
    lines += aligned(rows)
    for name in result.formulas.by_parameter:
        lines.append(f"  By instance: {name} = {result.formulas.text(name)}")
    if result.formula_gain:
        lines.append(f"Gain of formulas over the constants: {result.formula_gain}.")
        if not result.formulas:
            lines[-1] += " That is not clearly better, so the constants are kept."
    runs = result.runs
    failed = int((runs["status"] != Status.OK).sum())
    slowest = runs["seconds"].max() if len(runs) else 0.0
    lines.append(
        f"{len(runs):,} runs, {failed:,} failed; the slowest took {slowest:.3g} s. "
        f"{better_score(result.info.direction).capitalize()} scores counted as better."
    )
    return lines

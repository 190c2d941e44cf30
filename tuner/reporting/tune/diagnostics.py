"""Things in a study's runs that its user should hear about, whatever the verdict."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice

from tuner.core.cases import Seeding
from tuner.core.findings import FindingKind, unused_parameter
from tuner.core.parameters import MIX_ROLE, RATE, SPLIT_ROLES, Parameter
from tuner.core.runs import Status
from tuner.core.text import shown
from tuner.jobs.tune.answer import TuneAnswer
from tuner.jobs.tune.judging import CANDIDATE, DEFAULTS
from tuner.reporting.text import failure_warnings
from tuner.space.effects import Effect
from tuner.space.schedule import LOG_TEMPERATURE
from tuner.stages.direction import DIRECTION
from tuner.stages.probe import AS_IT_STANDS
from tuner.stats.verdict import judge

_NEAR_LIMIT = 0.9
_ENOUGH_TO_SEE_FLAT = 12
_FEW_INSTANCES = 10
_SAME_ANSWERS = 6  # pairs of runs that it takes to call a parameter unused
_CASES_COMPARED, _RUNS_COMPARED = 100, 24
_AT_THE_END = 0.05  # of a range


def diagnostics(result: TuneAnswer) -> Iterator[str]:
    yield from failure_warnings(result.all_runs)
    yield from _slow_runs(result)
    yield from _flat_scores(result)
    yield from _unused_parameters(result)
    tuned = {parameter.name: parameter for parameter in result.space.tuned}
    for effect in result.effects:
        yield from _at_its_limit(result, tuned[effect.name], effect)
    paired = result.validation.paired() if result.validation and result.formulas else None
    if paired and judge(paired, DEFAULTS, CANDIDATE).clearly_worse:
        yield "Use the formulas: the constants alone did worse than the defaults."


def _slow_runs(result: TuneAnswer) -> Iterator[str]:
    runs, info = result.all_runs, result.info
    limit = info.time_limit * info.judge_speed if info.time_limit else info.timeout
    slowest = runs.loc[runs["status"] == Status.OK, "seconds"].max()
    if limit and slowest > _NEAR_LIMIT * limit:
        yield f"The slowest good run took {slowest:.3g} s, near the time limit of {limit:g} s."


def _flat_scores(result: TuneAnswer) -> Iterator[str]:
    scored, split = result.all_runs.dropna(subset="score"), result.split
    distinct = scored.groupby(["instance", "seed"])["score"].nunique()
    if len(scored) - len(distinct) >= _ENOUGH_TO_SEE_FLAT and (distinct == 1).all():
        yield (
            "No parameter ever changed the score. Either every run finds the optimum (use shorter "
            "runs or harder instances), or the solver does not read its parameters."
        )
    elif split and split.seeding is Seeding.IGNORED and split.held_out < _FEW_INSTANCES:
        yield "The solver ignores SEED, so each instance can check it only once: add instances."


def _unused_parameters(result: TuneAnswer) -> Iterator[str]:
    """Find parameters that often differed between runs of one case, and never had an effect."""
    runs, names = result.all_runs, result.trial_parameters.columns
    runs = runs[~runs["arm"].isin([AS_IT_STANDS, DIRECTION])]
    runs = runs[runs["digest"] != ""].fillna({"score": 0})
    no_effect: Counter[frozenset[str]] = Counter()
    effective = set()
    for _, own in islice(runs.groupby(["instance", "seed"], sort=False), _CASES_COMPARED):
        first = own.head(_RUNS_COMPARED)
        answers = list(zip(first["status"], first["score"], first["digest"], strict=True))
        values = result.trial_parameters.loc[first["trial"]].to_numpy().tolist()
        for i, j in combinations(range(len(first)), 2):
            both = zip(names, values[i], values[j], strict=True)
            differing = frozenset(name for name, one, other in both if one != other)
            if answers[i] == answers[j]:
                no_effect[differing] += 1
            else:
                effective.add(differing)
    if not effective:  # Nothing mattered, which is another finding.
        return
    # A plateau also gives equal answers, but elsewhere the same parameters then make a difference.
    unused = {
        name
        for group, pairs in no_effect.items()
        if pairs >= _SAME_ANSWERS and not any(some <= group for some in effective)
        for name in group
    }
    known = {f.subject for f in result.findings if f.kind is FindingKind.UNUSED_PARAMETER}
    for name in sorted(unused - known):
        evidence = (
            "runs that differed in it gave exactly the same answers. "
            "Check its spelling in the solver, and that its value is used."
        )
        yield unused_parameter(name, evidence).message


def _at_its_limit(result: TuneAnswer, parameter: Parameter, effect: Effect) -> Iterator[str]:
    is_switch = (parameter.kind, parameter.low, parameter.high) == ("int", 0, 1)
    in_mix = parameter.role in (MIX_ROLE, *SPLIT_ROLES)
    if effect.is_choice or not effect.matters or in_mix or is_switch:
        return
    steps = len(effect.values) - 1
    first, last = map(effect.values.index, effect.as_good)
    if last - first > steps / 2:
        return  # The score is nearly flat there.
    place = effect.values.index(result.typical[parameter.name]) / max(steps, 1)
    lowest_is_off = parameter.log and parameter.default == 0
    if place < _AT_THE_END and not lowest_is_off:
        key, side, limit, value = "low", "lower", parameter.low, effect.values[0]
    elif place > 1 - _AT_THE_END:
        key, side, limit, value = "high", "upper", parameter.high, effect.values[-1]
    else:
        return
    if parameter.constraints and value != limit:
        return  # A constraint may be what ends the range.
    if limit is None and parameter.role in (None, RATE) and value not in (0, 1):
        yield (
            f"The best {parameter.name} is at the end of the range searched so far "
            f"({shown(value)}). Give more runs, or a `{key}` beyond that."
        )
    elif limit is not None and (value == limit or _temperature_at_limit(result, parameter, key)):
        yield (
            f"The best {parameter.name} is at the {side} limit of its range "
            f"({key} = {shown(limit)}). A wider range may do better."
        )


def _temperature_at_limit(result: TuneAnswer, parameter: Parameter, key: str) -> bool:
    """Whether a temperature's axis reaches as far as its limits allow, for some shape."""
    return parameter.role in ("T0", "T1") and any(
        axis.low == axis.floor if key == "low" else axis.high == axis.ceiling
        for axis in result.arm.axes()
        if axis.name == f"{LOG_TEMPERATURE}:{parameter.phase}"
    )

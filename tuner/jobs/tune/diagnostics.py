"""Things in a study's runs that its user should hear about, whatever the verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, islice

from tuner.core.cases import IGNORED
from tuner.core.parameters import MIX_ROLE, Parameter
from tuner.core.runs import Params
from tuner.search.axes import Axis
from tuner.space.effects import Effect
from tuner.space.schedule import LOG_TEMPERATURE
from tuner.space.space import ParameterSpace
from tuner.stages.arm import stored_axes
from tuner.storage.store import Store

_NEAR_LIMIT = 0.9
_ENOUGH_TO_SEE_FLAT = 12
_SAME_ANSWERS = 6  # pairs of runs that it takes to call a parameter ignored
_CASES_COMPARED, _RUNS_COMPARED = 100, 24


def warnings_for(
    store: Store, space: ParameterSpace, candidate: Params, effects: list[Effect]
) -> list[str]:
    return [
        *store.notes.get("warnings", []),
        *failures(store),
        *_slow_runs(store),
        *_flat_scores(store),
        *_ignored_parameters(store),
        *_pressed_ranges(space, stored_axes(store, space), candidate, effects),
    ]


def failures(store: Store) -> Iterator[str]:
    statuses = Counter(
        run.outcome.status for t in store.trials for run in t.runs.values() if not run.outcome.ok
    )
    if statuses:
        kinds = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        yield f"Some runs failed ({kinds}). The report gives reasons, and commands to repeat them."


def _slow_runs(store: Store) -> Iterator[str]:
    limit = store.notes["time_limit"]
    seconds = [r.outcome.seconds for t in store.trials for r in t.runs.values() if r.outcome.ok]
    if limit and seconds and max(seconds) > _NEAR_LIMIT * limit:
        yield f"The slowest good run took {max(seconds):.3g} s, near the time limit of {limit:g} s."


def _flat_scores(store: Store) -> Iterator[str]:
    scores, runs = defaultdict(set), 0
    for trial in store.trials:
        for case, outcome in trial.runs.values():
            if outcome.ok:
                scores[case].add(outcome.score)
                runs += 1
    if runs - len(scores) >= _ENOUGH_TO_SEE_FLAT and all(len(s) == 1 for s in scores.values()):
        yield (
            "No parameter ever changed the score. Either every run finds the optimum (use shorter "
            "runs or harder instances), or the solver does not read its parameters."
        )
    elif store.notes.get("seeding") == IGNORED and store.notes["held_out"] < 10:
        yield "The solver ignores SEED, so each instance can check it only once: add instances."


def _ignored_parameters(store: Store) -> Iterator[str]:
    """Find parameters that often differed between runs of one case, and never to any effect."""
    by_case = defaultdict(list)
    for trial in store.trials:
        for case, outcome in trial.runs.values():
            if outcome.digest:
                answer = outcome.status, outcome.score, outcome.digest
                by_case[case].append((trial.params, answer))
    idle: Counter[frozenset[str]] = Counter()
    effective = set()
    for runs in islice(by_case.values(), _CASES_COMPARED):
        for (one, answer), (other, reply) in combinations(runs[:_RUNS_COMPARED], 2):
            differing = frozenset(name for name in one if one[name] != other[name])
            if answer == reply:
                idle[differing] += 1
            else:
                effective.add(differing)
    if not effective:  # Nothing mattered, which is another finding.
        return
    # A plateau also gives equal answers, but elsewhere the same parameters then make a difference.
    ignored = {
        name
        for names, pairs in idle.items()
        if pairs >= _SAME_ANSWERS and not any(some <= names for some in effective)
        for name in names
    }
    said = {
        warning.partition(" seems to be ignored")[0] for warning in store.notes.get("warnings", [])
    }
    for name in sorted(ignored - said):
        yield (
            f"{name} seems to be ignored: runs that differed in it gave the very same answers. "
            "Check its spelling in the solver, and that its value is used."
        )


def _pressed_ranges(
    space: ParameterSpace, axes: list[Axis], candidate: Params, effects: list[Effect]
) -> Iterator[str]:
    for parameter, effect in zip(space.tuned, effects, strict=False):
        if effect.is_choice or not effect.matters or parameter.role == MIX_ROLE:
            continue
        steps = len(effect.values) - 1
        if (parameter.kind, parameter.low, parameter.high) == ("int", 0, 1):
            continue  # A switch has no wider range.
        if (
            effect.values.index(effect.as_good[1]) - effect.values.index(effect.as_good[0])
            > steps / 2
        ):
            continue  # It is nearly flat there.
        place = effect.values.index(candidate[parameter.name]) / max(steps, 1)
        ends = (("low", parameter.low, place < 0.05, 0), ("high", parameter.high, place > 0.95, -1))
        for word, limit, pressing, end in ends:
            if not pressing or (end == 0 and parameter.log and parameter.default == 0):
                continue  # There the lowest value stands for "off".
            value = effect.values[end]
            if limit is None and parameter.role is None and value not in (0, 1):
                yield (
                    f"The best {parameter.name} is at the end of the range searched so far "
                    f"({value:g}). Give more runs, or a `{word}` beyond that."
                )
            elif limit is not None and (value == limit or _heat_ends(parameter, axes, word)):
                yield (
                    f"The best {parameter.name} presses on the end of your range ({word} = "
                    f"{limit:g}). A wider range may do better."
                )


def _heat_ends(parameter: Parameter, axes: list[Axis], word: str) -> bool:
    """Whether a temperature's search_space reaches as far as its limits allow, at some shape of schedule."""
    return parameter.role in ("T0", "T1") and any(
        axis.low == axis.floor if word == "low" else axis.high == axis.ceiling
        for axis in axes
        if axis.name == f"{LOG_TEMPERATURE}:{parameter.phase}"
    )

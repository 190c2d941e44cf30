"""A study's answer and tables, derived from its store alone."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from solvers.parameters.formulas import NO_FORMULAS
from tuner.core.parameters import MIX_ROLE, Parameter, defaults_of
from tuner.core.runs import Params
from tuner.jobs.tune.diagnostics import warnings_for
from tuner.reporting.text import aligned
from tuner.search.surrogate import Surrogate
from tuner.space.effects import Effect, effects_of
from tuner.space.features.model import tidied
from tuner.space.observations import recommended
from tuner.space.space import from_json
from tuner.stages.arm import recall_dependence, searched_space, stored_model
from tuner.stages.validate import CANDIDATE, DEFAULTS, FORMULAS, Round, stopped_early
from tuner.stats.gain import Gain
from tuner.stats.verdict import IMPROVED, UNCHECKED
from tuner.storage.folder import PAGE
from tuner.storage.store import Store
from tuner.storage.tables import runs_table, trials_table


class TuneResult:
    """`params` is what to use: `candidate` if `verdict` is "improved", else the defaults."""

    def __init__(self, store: Store, folder: Path, interrupted: bool = False) -> None:
        self.store, self.folder, self.interrupted = store, folder, interrupted
        self.name: str = store.notes["name"]
        parameters = from_json(Parameter, store.notes["parameters"])
        self.space = searched_space(parameters, store.notes["sampler"])
        self.defaults = defaults_of(parameters)
        # Until a later round has a verdict, the last one that had remains the answer.
        rounds = list(Round.all(store))
        judged = (r for r in reversed(rounds) if r.verdict().name != UNCHECKED)
        self.check = next(judged, rounds[-1] if rounds else None)
        self.judgement = self.check.verdict() if self.check else stopped_early()
        self.verdict = self.judgement.name
        self.gain: Gain | None = self.judgement.gain
        recall_dependence(self.space, store)
        self.features = self.space.features
        self.formulas = NO_FORMULAS  # They override `params` where the features are known.
        self.formula_gain: Gain | None = None  # over the constants, whether or not they were kept
        if self.check and self.check.finished and self.check.formulas:
            self.formula_gain = self.check.compare(CANDIDATE, FORMULAS).gain
            if self.check.contender == FORMULAS:
                self.formulas = self.check.formulas

    @property
    def searched(self) -> bool:
        return any(trial.runs for trial in self.store.under("search/"))

    @cached_property
    def model(self) -> Surrogate:
        return stored_model(self.store, self.space)

    @cached_property
    def candidate(self) -> Params:
        if self.check:
            return self.check.candidate
        return recommended(self.model, self.space) if self.searched else self.defaults

    @property
    def params(self) -> Params:
        return self.candidate if self.verdict == IMPROVED else self.defaults

    def worth_showing(self, params: Params) -> Params:
        """Leave out the weight of a mix's only move, which is always 1."""
        weights = [p for p in self.space.parameters if p.role == MIX_ROLE]
        lone = [p.name for p in weights if sum(q.phase == p.phase for q in weights) == 1]
        return {name: value for name, value in params.items() if name not in lone}

    @cached_property
    def effects(self) -> list[Effect]:
        """What each tuned parameter does, and the range that is as good as the best."""
        return effects_of(self.model, self.space, self.typical) if self.searched else []

    @cached_property
    def typical(self) -> Params:
        """The best parameters for a typical instance, which the model's plots are drawn around."""
        tested = self.check.formulas if self.check else NO_FORMULAS
        if not tested:
            return self.candidate
        middle = self.space.feature_model.typical_features()
        return tidied(tested, self.candidate, middle, self.space.parameters)

    def head_start(self) -> dict[str, Any]:
        """Return what a new study may take from this one; see `tuner.space.warm_start`."""
        worse = self.judgement.reason == "candidate_fails" or (self.gain and self.gain.high < 0)
        return {
            "params": self.defaults if worse else self.typical if self.formulas else self.candidate,
            "slopes": {name: f.slopes for name, f in self.formulas.by_parameter.items()},
            "forms": {name: f.form for name, f in self.formulas.by_parameter.items()},
            "ranges": self.formulas.to_json()["features"],
            "runs": self.store.run_count,
        }

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The contents of runs.csv."""
        return runs_table(self.store)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The contents of trials.csv."""
        return trials_table(self.store, self.runs)

    @cached_property
    def warnings(self) -> list[str]:
        found = warnings_for(self.store, self.space, self.typical, self.effects)
        if self.check and self.formulas:
            alone = self.check.compare(DEFAULTS, CANDIDATE)
            if alone.reason == "candidate_fails" or (alone.gain and alone.gain.high < 0):
                found.append("Use the formulas: the constants alone did worse than the defaults.")
        return found

    def best(self) -> dict[str, Any]:
        """Return the contents of best.json."""
        ends = ("mean", "low", "high", "unit")
        gain = {name: getattr(self.gain, name, None) for name in ends}
        content = {
            "params": self.params,
            "candidate": self.candidate,
            "defaults": self.defaults,
            **self.formulas.to_json(),
            "formula_gain": self.formula_gain and {n: getattr(self.formula_gain, n) for n in ends},
            "verdict": self.verdict,
            "reason": self.judgement.reason,
            "explanation": self.judgement.explanation,
            "more_runs": self.judgement.more_runs,
            "gain": gain,
            "unit": gain["unit"],
            "ranges": {effect.name: effect.as_good for effect in self.effects},
            "runs": self.store.run_count,
            "warnings": self.warnings,
        }
        # JSON has no infinity and no NaN.
        return dict(json.loads(json.dumps(content), parse_constant=lambda name: None))

    def summary(self) -> str:
        lines = [f"{self.name}: {self.verdict}. {self.judgement.explanation}"]
        if self.judgement.reason == "budget_too_small" and self.judgement.more_runs:
            lines[0] += f" (--runs {self.store.run_count + self.judgement.more_runs})"
        if self.gain:
            tested = "formulas" if self.formulas else "candidate"
            lines.append(f"Gain of the {tested} over the defaults: {self.gain}")
        ranges = {effect.name: effect.as_good_text for effect in self.effects}
        for name in self.check.formulas.by_parameter.keys() & ranges if self.check else ():
            ranges[name] += " on a typical instance"
        rows = [("", "candidate", "default", "as good as the best" if ranges else "")]
        for name, default in self.worth_showing(self.defaults).items():
            rows.append((name, shown(self.candidate[name]), shown(default), ranges.get(name, "")))
        lines += aligned(rows)
        for name in self.formulas.by_parameter:
            lines.append(f"  By instance: {name} = {self.formulas.text(name)}")
        if self.formula_gain:
            fate = "" if self.formulas else " Not clearly better, so the constants stand."
            lines.append(f"Gain of formulas over the constants: {self.formula_gain}.{fate}")
        failed = int((self.runs["status"] != "ok").sum())
        slowest = self.runs["seconds"].max() if len(self.runs) else 0.0
        better = "Higher" if self.store.notes["direction"] == "maximize" else "Lower"
        lines.append(
            f"{len(self.runs):,} runs, {failed:,} failed; the slowest took {slowest:.3g} s. "
            f"{better} scores counted as better."
        )
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return "\n".join([*lines, f"Report: {self.folder / PAGE}"])

    __str__ = summary


def shown(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)

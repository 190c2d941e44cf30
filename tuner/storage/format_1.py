"""The migration of a journal from format 1 to format 2.

In format 1, a trial had one text as its key, a comparison's strategy and a sweep's run length were
stored as parameters, and the study's facts were separate attributes with other names.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

from optuna.distributions import distribution_to_json

from solvers.parameters.formulas import Formulas
from solvers.problems.earlier_fingerprints import current_fingerprint
from tuner.core.runs import MAIN, Config, LengthUnit, Params, RunLength
from tuner.core.study import Job, StudyInfo
from tuner.core.trials import Stage, TrialKey
from tuner.storage.distributions import Distributions
from tuner.storage.journal import Log
from tuner.storage.records import FORMAT_ATTRIBUTE, trial_attributes
from tuner.storage.store import INFO

# The codes of the lines that format 1 used.
_STUDY, _STUDY_ATTRIBUTE, _TRIAL, _TRIAL_STATE, _RUN = 0, 2, 4, 6, 8
_STRATEGY, _LENGTH = "(strategy)", "run_length"
_AXIS_FIELDS = {
    "family": "interaction_group",
    "firmness": "prior_curvature",
    "proven": "trusted_centre",
}
_COUNTS = {
    "pilot_runs": "pilot_runs",
    "breadth": "scan_density",
    "panel": "panel_size",
    "scouts": "feature_runs",
    "scans": "scanned_instances",
}


def migrated(logs: Iterable[Log]) -> list[Log]:
    """Return the logs of the same study in format 2; none if it had not begun."""
    by_code: dict[int, list[Log]] = {code: [] for code in (0, 2, 4, 6, 8)}
    notes: dict[str, Any] = {}
    for log in logs:
        by_code[log["op_code"]].append(log)
        if log["op_code"] == _STUDY_ATTRIBUTE:
            notes.update(log["user_attr"])
    if "identity" not in notes:
        return []
    study = _Study(notes, by_code)
    attributes = {
        FORMAT_ATTRIBUTE: 2,
        INFO.name: INFO.encode(study.info),
        **dict(study.decisions()),
    }
    template = by_code[_STUDY_ATTRIBUTE][0]
    return [
        *by_code[_STUDY],
        *({**template, "user_attr": {name: value}} for name, value in attributes.items()),
        *study.trial_logs(by_code[_TRIAL]),
        *by_code[_RUN],
        *by_code[_TRIAL_STATE],
    ]


class _Study:
    def __init__(self, notes: dict[str, Any], by_code: dict[int, list[Log]]) -> None:
        self._notes = notes
        self.info = _info(notes)
        self._arms = {"": MAIN}  # by the start of their keys
        for number, strategy in enumerate(self.info.strategies):
            self._arms[f"strategy/{number}/"] = strategy.name
        for number, length in enumerate(self.info.lengths):
            self._arms[f"length/{number}/"] = str(length)
        self._trials = [self._trial(log["user_attrs"]) for log in by_code[_TRIAL]]
        self._set_early_runs_apart()
        self._finished = {log["trial_id"] for log in by_code[_TRIAL_STATE]}
        self._slots = [set[int]() for _ in self._trials]
        for log in by_code[_RUN]:
            self._slots[log["trial_id"]] |= {int(name.split()[1]) for name in log["user_attr"]}

    def _set_early_runs_apart(self) -> None:
        """The defaults ran long before the candidate. If it has not run, they must run again."""
        checked = {key.round for key, _ in self._trials if key.arm == "candidate"}
        for index, (key, config) in enumerate(self._trials):
            early = key.stage is Stage.VALIDATION and key.round not in checked
            if early and self.info.job is Job.TUNE:
                self._trials[index] = key._replace(arm="early defaults"), config

    def trial_logs(self, logs: list[Log]) -> Iterator[Log]:
        ranges = Distributions(self.info)
        for log, (key, config) in zip(logs, self._trials, strict=True):
            params, distributions = ranges.of(key, config)
            yield {
                **log,
                "distributions": {k: distribution_to_json(d) for k, d in distributions.items()},
                "params": {k: d.to_internal_repr(params[k]) for k, d in distributions.items()},
                "user_attrs": trial_attributes(key, config),
            }

    def _config(self, stored: Params) -> Config:
        params = dict(stored)
        if self.info.job is Job.COMPARE:
            name = params.pop(_STRATEGY)
            return Config(params, next(s.solver for s in self.info.strategies if s.name == name))
        if self.info.job is Job.SWEEP:
            amount: Any = params.pop(_LENGTH)
            return Config(params, length=RunLength(self.info.lengths[0].unit, amount))
        return Config(params)

    def _trial(self, about: dict[str, Any]) -> tuple[TrialKey, Config]:
        stage, text, config = Stage(about["phase"]), about["key"], self._config(about["params"])
        if stage is Stage.VALIDATION:
            _, round_number, *whose, label = text.split("/")
            if self.info.job is Job.COMPARE:
                arm = about["params"][_STRATEGY]
            elif self.info.job is Job.SWEEP:
                arm = f"{whose[1]} at {self.info.lengths[int(whose[0])]}"
            else:
                arm = whose[0]
            return TrialKey(stage, arm, label, int(round_number)), config
        if stage is Stage.SPARE:
            return TrialKey(stage, about["params"][_STRATEGY], text.replace("/", " ")), config
        start = max((start for start in self._arms if text.startswith(start)), key=len)
        kind, _, rest = text.removeprefix(start).partition("/")
        label = {
            "defaults": f"attempt {rest}",
            "seed": f"{rest} seed",
            "scouts": "features",
            "spare": f"spare {rest}",
        }.get(kind, _axis_name(rest))
        return TrialKey(stage, self._arms[start], label), config

    def decisions(self) -> Iterator[tuple[str, Any]]:
        notes = self._notes
        for name in ("batch", "cannot_run", "drawing"):
            if name in notes:
                yield name, notes[name]
        yield "findings", [_finding(text) for text in notes.get("warnings", [])]
        if "start" in notes:
            yield "warm_start", notes["start"]
        if "seeding" in notes:
            yield "split", {"seeding": notes["seeding"], "held_out": notes.get("held_out", 0)}
        for start, arm in self._arms.items():
            if f"{start}axes" in notes:
                yield f"axes:{arm}", list(map(_axis, notes[f"{start}axes"]))
            for old, new in _COUNTS.items():
                if start + old in notes:
                    yield f"{new}:{arm}", notes[start + old]
        if "dependence" in notes:
            yield "feature_model:first", _feature_model(notes["dependence"])
        for name, values in notes.items():
            if name.startswith("features/"):
                yield name.replace("/", ":", 1), values
        yield from self._validations()

    def _validations(self) -> Iterator[tuple[str, Any]]:
        notes = self._notes
        rounds = {key.round for key, _ in self._trials if key.stage is Stage.VALIDATION}
        rounds |= {notes["tuning_for"]} if "tuning_for" in notes else set()
        for number in sorted(rounds):
            yield f"round:{number}", "format 1"
            own = [
                (index, key, config)
                for index, (key, config) in enumerate(self._trials)
                if key.stage is Stage.VALIDATION and key.round == number
            ]
            arms = {key.arm: config for _, key, config in own if key.arm != "formulas"}
            plan = {"held_out": notes.get("held_out", 0), "fresh": True}
            if self.info.job is Job.TUNE:
                complete = "candidate" in arms
                judged = all(n in self._finished for n, key, _ in own if key.arm == "candidate")
                formulas = Formulas.from_json(notes.get(f"check/{number}/formulas", {}))
                if formulas and complete:
                    arms["formulas"] = arms["candidate"]
                    plan["formulas"] = {"formulas": asdict(formulas)}
            elif self.info.job is Job.COMPARE:
                entrants = notes.get(f"final/{number}", {})
                arms = {name: self._config(params) for name, params in entrants.items()}
                complete, judged = bool(arms), f"final/{number}/finished" in notes
                plan = {"held_out": notes["final_instances"], "fresh": notes["final_is_fresh"]}
            else:
                complete = len(arms) == 3 * len(self.info.lengths)
                judged = all(index in self._finished for index, _, _ in own)
            if complete:
                configs = {arm: asdict(config) for arm, config in arms.items()}
                yield f"validation:{number}", {"arms": configs, **plan}
            if complete and judged:
                slots = (slot for index, _, _ in own for slot in self._slots[index])
                yield f"looks:{number}", [max(slots, default=-1) + 1]


def _info(notes: dict[str, Any]) -> StudyInfo:
    identity = dict(notes["identity"])
    job, fake, lengths = Job.TUNE, None, []
    if "strategies" in identity:
        job, fake = Job.COMPARE, _STRATEGY
        identity["strategies"] = list(map(_strategy, identity["strategies"]))
    if sweep := identity.get("run lengths"):
        job, fake = Job.SWEEP, _LENGTH
        lengths = [[sweep["unit"], amount] for amount in sweep["lengths"]]
    identity["parameters"] = [p for p in notes["parameters"] if p["name"] != fake]
    if "scoring" in identity:  # It began with the direction. Several solvers have a list each.
        scoring = identity["scoring"]
        several = isinstance(scoring[0], list)
        identity["scoring"] = [own[1:] for own in scoring] if several else scoring[1:]
    solvers = identity.get("solver")
    if isinstance(solvers, str):
        identity["solver"] = current_fingerprint(solvers)
    elif isinstance(solvers, list):
        identity["solver"] = [current_fingerprint(s) if isinstance(s, str) else s for s in solvers]
    info = INFO.decode(
        {
            **{name: notes[name] for name in ("name", "direction", "seed", "sampler", "objective")},
            "job": job,
            "parameters": identity["parameters"],
            "length": None,
            "timeout": notes["time_limit"],
            "scaled": notes.get("scaled", False),
            "identity": identity,
            "strategies": identity.get("strategies", []),
            "lengths": lengths,
        }
    )
    return replace(info, length=_length(identity.get("run length")))


def _length(stored: Any) -> RunLength | None:
    """A command had its variables here, a problem [moves, seconds], and several solvers a list."""
    if isinstance(stored, list) and isinstance(stored[0], list | dict):
        stored = stored[0]
    if isinstance(stored, dict):
        stored = [stored.get("ITERATIONS"), stored.get("TIME_LIMIT")]
    moves, seconds = stored or (None, None)
    if moves:
        return RunLength(LengthUnit.MOVES, moves)
    return RunLength(LengthUnit.SECONDS, seconds) if seconds else None


def _strategy(stored: dict[str, Any]) -> dict[str, Any]:
    strategy = dict(stored)
    strategy["only_moves_differ"] = strategy.pop("plain")
    strategy["solver"] = str(stored["solver"])
    return strategy


def _axis_name(text: str) -> str:
    return text.replace("heat:", "log_temperature:")


def _axis(stored: dict[str, Any]) -> dict[str, Any]:
    axis = {_AXIS_FIELDS.get(field, field): value for field, value in stored.items()}
    return {**axis, "name": _axis_name(axis["name"])}


def _feature_model(stored: dict[str, Any]) -> dict[str, Any]:
    return {
        "ranges": {k: {"low": low, "high": high} for k, (low, high) in stored["ranges"].items()},
        "typical": stored["typical"],
        "slopes": stored["slopes"],
        "prior_slopes": stored["hunches"],
        "prior_stds": stored["doubts"],
    }


def _finding(message: str) -> dict[str, str]:
    subject, found, _ = message.partition(" seems to be ignored")
    if found:
        return {"message": message, "kind": "unused_parameter", "subject": subject}
    return {"message": message}

"""A study's record: an Optuna journal, which optuna-dashboard opens.

Lines are written here rather than through Optuna's storage, which locks and syncs for each one and
takes seconds to replay a large study. docs/output.md describes the format.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, distribution_to_json
from optuna.study import StudyDirection
from optuna.trial import TrialState

from solvers.common.errors import file_error
from tuner.ahead import Ahead
from tuner.core.runs import Case, Outcome, Params, Run, Trial
from tuner.storage.journal import (
    CREATE_STUDY,
    CREATE_TRIAL,
    SET_NOTE,
    SET_STATE,
    SET_TRIAL_NOTE,
    Journal,
    Log,
    damaged,
)

FORMAT = 1
FORMAT_KEY = "anneal_tuner_format"
_RUN = "run "
_STORED = [field for field in fields(Outcome) if field.name != "solution"]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _note(name: str, value: Any) -> tuple[int, dict[str, Any]]:
    """Optuna takes only one attribute to a line."""
    return SET_NOTE, {"study_id": 0, "user_attr": {name: value}}


@cache
def _range_around(digits: int, negative: bool) -> str:
    """The search has no fixed range in a parameter's own units, but Optuna wants one."""
    reach = 10.0 ** (3 * digits) if digits < 100 else sys.float_info.max
    return distribution_to_json(FloatDistribution(-reach if negative else 0.0, reach))


class Store:
    """`notes` are facts about the whole study. With no path, nothing is written."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._journal = Journal(path) if path else None
        self._ahead: Ahead | None = None
        self._load(self._logs())

    def _logs(self) -> Iterable[Log]:
        return self._journal.read() if self._journal else ()

    def _load(self, logs: Iterable[Log]) -> None:
        self.notes: dict[str, Any] = {}
        self.trials: list[Trial] = []
        self.by_key: dict[str, Trial] = {}
        self.run_count = 0
        for number, log in enumerate(logs, 1):
            try:
                self._apply(log)
                newer = self.notes.get(FORMAT_KEY, 0) > FORMAT
            except (ValueError, LookupError, TypeError, AttributeError):
                raise damaged(self.path, number) from None
            if newer:
                cause = f"stored in format {self.notes[FORMAT_KEY]}; upgrade anneal-tuner"
                raise file_error(str(self.path), None, cause)

    @contextmanager
    def rewound(self, note: str, cpu_seconds: float) -> Iterator[None]:
        """Hide the trials and runs that came after a note, until they are asked for again.

        Asking for others in their place, or taking too long, raises `OffTrackError`.
        """
        logs = list(self._logs())
        notes = {n for n, log in enumerate(logs) if log["op_code"] == SET_NOTE}
        cut = max(n for n in notes if note in logs[n]["user_attr"])
        while cut in notes:
            cut += 1
        try:
            self._load(logs[:cut])
            self._ahead = Ahead(logs[cut:], cpu_seconds)
            del logs
            yield
        finally:
            self._ahead = None
            self._load(self._logs())

    def recall(self, trial: Trial, index: int) -> bool:
        """Bring back a run that `rewound` hid. Returns whether there was one."""
        log = self._ahead.run(trial.number, f"{_RUN}{index}") if self._ahead else None
        if log:
            self._apply(log)
        return bool(log)

    def _apply(self, log: Log) -> None:
        code = log["op_code"]
        if code == SET_NOTE:
            self.notes.update(log["user_attr"])
        elif code == CREATE_TRIAL:
            about = log["user_attrs"]
            trial = Trial(len(self.trials), about["key"], about["phase"], about["params"])
            self.trials.append(trial)
            self.by_key[trial.key] = trial
        elif code == SET_STATE:
            self.trials[log["trial_id"]].finished = TrialState(log["state"]).is_finished()
        elif code == SET_TRIAL_NOTE:
            for name, value in log["user_attr"].items():
                if name.startswith(_RUN):
                    run = Run(Case(*value["case"]), Outcome(**value["outcome"]))
                    self.trials[log["trial_id"]].runs[int(name.removeprefix(_RUN))] = run
                    self.run_count += 1

    def _write(self, *entries: tuple[int, dict[str, Any]]) -> None:
        logs = [{"op_code": code, "worker_id": "anneal-tuner", **rest} for code, rest in entries]
        if self._journal and not (self._ahead and all(map(self._ahead.holds, logs))):
            self._journal.append(logs)
        for log in logs:
            self._apply(log)

    def begin(self, name: str, direction: str, notes: dict[str, Any]) -> None:
        """Start an empty journal."""
        self.notes = {}
        if self._journal:
            self._journal.start_afresh()
        study = {"study_name": name, "directions": [StudyDirection[direction.upper()]]}
        about = {FORMAT_KEY: FORMAT, "name": name, "direction": direction, **notes}
        self._write((CREATE_STUDY, study), *(_note(*item) for item in about.items()))

    def note(self, name: str, value: Any) -> None:
        if name not in self.notes or self.notes[name] != value:
            self._write(_note(name, value))

    def trial(self, key: str, phase: str, params: Params) -> Trial:
        """Return the trial called `key`, creating it if it is new."""
        if key not in self.by_key:
            shown = {name: self._for_dashboard(name, value) for name, value in params.items()}
            log = {
                "study_id": 0,
                "datetime_start": _now(),
                "state": TrialState.RUNNING,
                "value": None,
                "values": None,
                "distributions": {name: pair[0] for name, pair in shown.items()},
                "params": {name: pair[1] for name, pair in shown.items()},
                "user_attrs": {"key": key, "phase": phase, "params": params},
                "system_attrs": {},
                "intermediate_values": {},
            }
            self._write((CREATE_TRIAL, log))
        return self.by_key[key]

    def _for_dashboard(self, name: str, value: Any) -> tuple[str, float]:
        """Return a distribution that holds `value`, and Optuna's number for the value."""
        declared = next((p for p in self.notes["parameters"] if p["name"] == name), None)
        if declared is None or declared["kind"] == "choice":
            choices = declared["choices"] if declared else []
            choices = choices if value in choices else [value]
            return distribution_to_json(CategoricalDistribution(choices)), choices.index(value)
        return _range_around(len(str(int(abs(value)))), value < 0), float(value)

    def add_run(self, trial: Trial, index: int, run: Run) -> None:
        given = {f.name: v for f in _STORED if (v := getattr(run.outcome, f.name)) != f.default}
        note = {f"{_RUN}{index}": {"case": run.case, "outcome": given}}
        self._write((SET_TRIAL_NOTE, {"trial_id": trial.number, "user_attr": note}))

    def finish(self, trial: Trial) -> None:
        if trial.finished:
            return
        scores = [run.outcome.score for run in trial.runs.values()]
        known = [score for score in scores if score is not None]
        complete = bool(scores) and len(known) == len(scores)
        log = {
            "trial_id": trial.number,
            "state": TrialState.COMPLETE if complete else TrialState.FAIL,
            "values": [sum(score / len(known) for score in known)] if complete else None,
            "datetime_complete": _now(),
        }
        self._write((SET_STATE, log))

    def finish_all(self) -> None:
        """End the trials that were cut short, which Optuna would show as running."""
        for trial in self.trials:
            self.finish(trial)

    def under(self, prefix: str) -> list[Trial]:
        return [trial for trial in self.trials if trial.key.startswith(prefix)]

    def check_in_place(self) -> None:
        if self._journal:
            self._journal.check_in_place()

    def close(self) -> None:
        if self._journal:
            self._journal.close()

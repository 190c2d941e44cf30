"""A study's record: an Optuna journal, which optuna-dashboard opens.

Lines are written here rather than through Optuna's storage, which locks and syncs for each one and
takes seconds to replay a large study. One process writes (`tuner.folder` sees to that); any number
may read. docs/output.md describes the format.
"""

import json
import os
import sys
import time
from dataclasses import fields
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, distribution_to_json
from optuna.study import StudyDirection
from optuna.trial import TrialState

from solvers.errors import file_error
from tuner.runs import Case, Outcome, Params, Run, Trial

FORMAT = 1
FORMAT_KEY = "anneal_tuner_format"
_CREATE_STUDY, _SET_NOTE, _CREATE_TRIAL, _SET_STATE, _SET_TRIAL_NOTE = 0, 2, 4, 6, 8
_RUN = "run "
_SYNC_EVERY = 1.0  # seconds; bounds what a power cut can lose. A killed process loses nothing.
_STORED = [field for field in fields(Outcome) if field.name != "solution"]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _note(name: str, value: Any) -> tuple[int, dict[str, Any]]:
    """Optuna takes only one attribute to a line."""
    return _SET_NOTE, {"study_id": 0, "user_attr": {name: value}}


@cache
def _range_around(digits: int, negative: bool) -> str:
    """The search has no fixed range in a parameter's own units, but Optuna wants one."""
    reach = 10.0 ** (3 * digits) if digits < 100 else sys.float_info.max
    return distribution_to_json(FloatDistribution(-reach if negative else 0.0, reach))


class Store:
    """`notes` are facts about the whole study. With no path, nothing is written."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.notes: dict[str, Any] = {}
        self.trials: list[Trial] = []
        self.by_key: dict[str, Trial] = {}
        self.run_count = 0
        self._whole_bytes = 0
        self._descriptor: int | None = None
        self._synced = 0.0
        if path is not None and path.exists():
            self._read(path)

    def _read(self, path: Path) -> None:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    break  # Torn by a kill or a full disk, or still being written.
                try:
                    self._apply(json.loads(line))
                except (ValueError, LookupError, TypeError, AttributeError):
                    cause = "damaged, or not a study of anneal-tuner's"
                    raise file_error(path, number, cause) from None
                self._whole_bytes += len(line)
                if self.notes.get(FORMAT_KEY, 0) > FORMAT:
                    cause = f"stored in format {self.notes[FORMAT_KEY]}; upgrade anneal-tuner"
                    raise file_error(path, None, cause)

    def _apply(self, log: dict[str, Any]) -> None:
        code = log["op_code"]
        if code == _SET_NOTE:
            self.notes.update(log["user_attr"])
        elif code == _CREATE_TRIAL:
            about = log["user_attrs"]
            trial = Trial(len(self.trials), about["key"], about["phase"], about["params"])
            self.trials.append(trial)
            self.by_key[trial.key] = trial
        elif code == _SET_STATE:
            self.trials[log["trial_id"]].finished = TrialState(log["state"]).is_finished()
        elif code == _SET_TRIAL_NOTE:
            for name, value in log["user_attr"].items():
                if name.startswith(_RUN):
                    run = Run(Case(*value["case"]), Outcome(**value["outcome"]))
                    self.trials[log["trial_id"]].runs[int(name.removeprefix(_RUN))] = run
                    self.run_count += 1

    def _write(self, *entries: tuple[int, dict[str, Any]]) -> None:
        logs = [{"op_code": code, "worker_id": "anneal-tuner", **rest} for code, rest in entries]
        if self.path is not None:
            if self._descriptor is None:
                flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
                self._descriptor = os.open(self.path, flags, 0o666)
                os.ftruncate(self._descriptor, self._whole_bytes)
            data = "".join(json.dumps(log, separators=(",", ":")) + "\n" for log in logs).encode()
            try:
                written = 0
                while written < len(data):
                    written += os.write(self._descriptor, data[written:])
            except BaseException:
                os.ftruncate(self._descriptor, self._whole_bytes)
                raise
            self._whole_bytes += len(data)
            if time.monotonic() - self._synced > _SYNC_EVERY:
                os.fsync(self._descriptor)
                self._synced = time.monotonic()
        for log in logs:
            self._apply(log)

    def begin(self, name: str, direction: str, notes: dict[str, Any]) -> None:
        """Start an empty journal."""
        self._whole_bytes, self.notes = 0, {}
        study = {"study_name": name, "directions": [StudyDirection[direction.upper()]]}
        about = {FORMAT_KEY: FORMAT, "name": name, "direction": direction, **notes}
        self._write((_CREATE_STUDY, study), *(_note(*item) for item in about.items()))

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
            self._write((_CREATE_TRIAL, log))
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
        self._write((_SET_TRIAL_NOTE, {"trial_id": trial.number, "user_attr": note}))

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
        self._write((_SET_STATE, log))

    def under(self, prefix: str) -> list[Trial]:
        return [trial for trial in self.trials if trial.key.startswith(prefix)]

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

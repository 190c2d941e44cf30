"""The part of a journal that a job has yet to come to, while it retraces its steps."""

import json
import time
from collections import Counter, deque
from collections.abc import Iterable

from tuner.storage.journal import CREATE_TRIAL, SET_NOTE, SET_STATE, SET_TRIAL_NOTE, Log


class OffTrackError(Exception):
    """The job no longer takes the steps that it took before, or is too slow about it."""


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True)


class Ahead:
    def __init__(self, logs: Iterable[Log], cpu_seconds: float) -> None:
        self._deadline = time.thread_time() + cpu_seconds
        self._trials: deque[str] = deque()
        self._notes: Counter[str] = Counter()
        self._finished: set[int] = set()
        self._runs: dict[tuple[int, str], Log] = {}
        for log in logs:
            code = log["op_code"]
            if code == CREATE_TRIAL:
                self._trials.append(_text(log["user_attrs"]))
            elif code == SET_NOTE:
                self._notes[_text(log["user_attr"])] += 1
            elif code == SET_STATE:
                self._finished.add(log["trial_id"])
            elif code == SET_TRIAL_NOTE:
                self._runs |= {(log["trial_id"], name): log for name in log["user_attr"]}

    def holds(self, log: Log) -> bool:
        """Whether a line that the job would write is in the journal already."""
        code = log["op_code"]
        if code == SET_STATE:
            return log["trial_id"] in self._finished
        if code == SET_NOTE and self._notes[text := _text(log["user_attr"])]:
            self._notes[text] -= 1
            return True
        if code == SET_TRIAL_NOTE or not self._trials:
            return False
        expected = code == CREATE_TRIAL and self._trials.popleft() == _text(log["user_attrs"])
        if not expected or time.thread_time() > self._deadline:
            self._trials.clear()  # So that the runs under way can be collected in peace.
            raise OffTrackError
        return True

    def run(self, trial: int, name: str) -> Log | None:
        return self._runs.pop((trial, name), None)

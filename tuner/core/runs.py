"""What goes to a worker, what comes back, and how it is filed."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

Value = float | int | str | bool
Params = dict[str, Value]
OK = "ok"


class Case(NamedTuple):
    """The conditions under which configurations are compared."""

    instance: str
    seed: int


@dataclass(frozen=True)
class Task:
    params: Params
    case: Case
    traced: bool = False  # record cost and moves over progress


@dataclass
class Outcome:
    status: str  # "ok", "crash", "timeout", "no_score", "no_feature", "rejected" or "infeasible"
    score: float | None = None  # in the problem's own units and direction
    seconds: float = 0.0
    reason: str = ""  # for a failure, as are stderr and replay
    stderr: str = ""
    replay: str = ""
    digest: str = ""  # of the answer, to tell whether two runs did just the same
    killed: bool = (
        False  # ended by a signal from outside, such as SIGKILL, and not by its own fault
    )
    trace: dict[str, Any] | None = None  # in the form of `solvers.annealing.trace.Trace.as_dict`
    features: dict[str, float] | None = None  # those that only the solver's output tells
    solution: Any = None  # never stored

    @property
    def ok(self) -> bool:
        return self.status == OK


class Run(NamedTuple):
    case: Case
    outcome: Outcome


@dataclass
class Trial:
    """One configuration and its runs. A key names it, so that a resumed study finds it again."""

    number: int
    key: str
    phase: str  # "defaults", "pilot", "search" or "check"
    params: Params
    runs: dict[int, Run] = field(default_factory=dict)
    finished: bool = False

    def ordered_runs(self) -> list[Run]:
        return [self.runs[index] for index in sorted(self.runs)]

"""What a study is. These facts are fixed when it begins."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tuner.core.parameters import Parameter
from tuner.core.runs import MAIN, Direction, RunLength

# A command's log is in its identity if the command names it, as only a run shows what it is. The
# study then gets a dependency whose name starts with this, which is compared in place of "solver".
SOLVER_WITHOUT_LOGS = "solver, apart from "


class Job(StrEnum):
    """What the user asked for."""

    TUNE = "tune"
    COMPARE = "compare"
    SWEEP = "sweep"


@dataclass(frozen=True)
class Strategy:
    """One of the things that a comparison ranks.

    Attributes
    ----------
    moves
        The moves that it uses.
    only_moves_differ
        Whether it is the study itself, except for its moves.
    solver
        Which of the comparison's solvers runs it.
    """

    name: str
    parameters: list[Parameter]
    moves: tuple[str, ...] = ()
    only_moves_differ: bool = True
    solver: str = MAIN


@dataclass(frozen=True)
class StudyInfo:
    """The description of a study, as it is stored.

    Attributes
    ----------
    seed, sampler, objective
        The options of the same names.
    parameters
        In a comparison, one for each name that any strategy has.
    length
        The length of a run, or None if the solver chooses it.
    timeout, scaled
        As in `tuner.objectives.protocol.ObjectiveInfo`.
    identity
        All that the runs depend on. A job resumes the study only if it has the same identity.
    strategies
        Of a comparison.
    lengths
        Of a sweep, from the shortest to the longest.
    """

    job: Job
    name: str
    direction: Direction
    seed: int
    sampler: str
    objective: str
    parameters: list[Parameter]
    length: RunLength | None
    timeout: float | None
    scaled: bool
    identity: dict[str, Any]
    strategies: list[Strategy] = field(default_factory=list)
    lengths: list[RunLength] = field(default_factory=list)

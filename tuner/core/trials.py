"""How runs are grouped in a study."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from tuner.core.runs import Config, Params, Run


class Stage(StrEnum):
    """Why a run was made. The values are those of the column `phase` in runs.csv."""

    PROBE = "defaults"
    PILOT = "pilot"
    SEARCH = "search"
    VALIDATION = "check"
    SPARE = "spare"


# The runs of these stages may shape a choice. The runs of a validation never do.
TUNING_STAGES = (Stage.PROBE, Stage.PILOT, Stage.SEARCH)


class TrialKey(NamedTuple):
    """The name by which a resumed study finds a trial again.

    Attributes
    ----------
    stage
        The stage that made it.
    arm
        What is tuned or compared: a strategy, a run length, the defaults or the candidate.
    label
        Tells it from the other trials of that stage and arm.
    round
        For a validation, which one it is.
    """

    stage: Stage
    arm: str
    label: str
    round: int = 0


@dataclass
class Trial:
    """One configuration and its runs.

    Attributes
    ----------
    number
        Its place in the study, which is also Optuna's number for it.
    point
        For a trial of the search, the coordinates that the sampler proposed.
    runs
        By slot. In a validation, the slot is the number of the case.
    finished
        A finished trial takes no more runs.
    """

    number: int
    key: TrialKey
    config: Config
    point: dict[str, Any] | None = None
    runs: dict[int, Run] = field(default_factory=dict)
    finished: bool = False

    @property
    def params(self) -> Params:
        return self.config.params

    def ordered_runs(self) -> list[Run]:
        return [self.runs[slot] for slot in sorted(self.runs)]

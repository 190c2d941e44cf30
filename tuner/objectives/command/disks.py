"""Finding out whether a full disk, and not the solver, caused a run's failure."""

import re
from pathlib import Path

from solvers.common.files import check_room, no_room
from tuner.core.runs import Outcome
from tuner.objectives.command.spec import CommandSpec

_NO_ROOM = re.compile(
    r"No space left on device|Dis[kc] quota exceeded|not enough space on the disk"
    r"|SIGXFSZ|File size limit exceeded|(Errno 27\]|be kept:) File too large"
)


def check_disks(outcome: Outcome, temp: Path, spec: CommandSpec) -> None:
    """Raise NoRoomError if a full disk may have changed the outcome.

    Parameters
    ----------
    outcome
        The result of a run whose files have not been removed yet.
    temp
        The folder for temporary files.
    spec
        The study's commands.
    """
    if spec.own_files or not outcome.ok:  # Few solvers notice that their answer was cut short.
        check_room(temp)
    if not outcome.ok:
        check_room(spec.home)
        if found := _NO_ROOM.search(f"{outcome.reason}\n{outcome.stderr}"):
            place = f"{spec.source}: a run could not write, in {temp} or elsewhere"
            raise no_room(place, found[0])

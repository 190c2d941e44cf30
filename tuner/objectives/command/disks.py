"""Telling a run that a full disk spoilt from one that the solver failed."""

import re
from pathlib import Path

from solvers.common.files import check_room, no_room
from tuner.core.runs import Outcome
from tuner.objectives.command.spec import CommandSpec

_NO_ROOM = re.compile(
    r"No space left on device|Dis[kc] quota exceeded|not enough space on the disk"
    r"|SIGXFSZ|File size limit exceeded|(Errno 27\]|be kept:) File too large"
)


def check_disks(outcome: Outcome, temp: Path, recipe: CommandSpec) -> None:
    """Raise NoRoomError if the outcome cannot be trusted. The run's files must still be there."""
    if recipe.own_files or not outcome.ok:  # Few solvers notice that their answer was cut short.
        check_room(temp)
    if not outcome.ok:
        check_room(recipe.home)
        if found := _NO_ROOM.search(f"{outcome.reason}\n{outcome.stderr}"):
            place = f"{recipe.source}: a run could not write, in {temp} or elsewhere"
            raise no_room(place, found[0])

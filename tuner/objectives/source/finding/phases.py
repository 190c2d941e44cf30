"""The phases of cooling, and the keys that they give to their literals."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tuner.objectives.source.finding.findings import Findings, Found
from tuner.objectives.source.reading import Role
from tuner.objectives.source.syntax.flow import number_of
from tuner.objectives.source.syntax.nodes import Node

LINEAR, EXPONENTIAL = "linear", "exponential"


@dataclass
class Schedule:
    """One phase of cooling.

    Attributes
    ----------
    direct
        The literals to which their end of the schedule is proportional.
    spare
        Those that only repeat what another does, such as the second of two factors.
    """

    roles: dict[Node, Role] = field(default_factory=dict)
    direct: set[Node] = field(default_factory=set)
    spare: set[Node] = field(default_factory=set)
    twins: dict[Node, list[Node]] = field(default_factory=dict)
    cooling: str | None = None

    def tuned(self, role: Role) -> list[Node]:
        return [node for node in self.roles if self.roles[node] is role and node not in self.spare]


def record(schedules: Sequence[Schedule], found: Findings) -> None:
    """A literal belongs to the first phase that has it. Only direct ones make its coordinates."""
    phases = []
    for schedule in schedules:
        new = {node: role for node, role in schedule.roles.items() if node not in found}
        for node, role in new.items():
            twins, is_spare = schedule.twins.get(node, []), node in schedule.spare
            found[node] = Found(role, not is_spare, {"role": "none"}, role or "shape", twins)
        ends = {r: n for n, r in new.items() if n in schedule.direct and n not in schedule.spare}
        hot, cold = (number_of(ends[r]) or 0 if r in ends else 0 for r in (Role.T0, Role.T1))
        if hot <= cold:
            ends.pop(Role.T1, None)
        if hot <= 0:
            ends.pop(Role.T0, None)
        for role, node in ends.items():
            found[node].keys = {"role": role.value}
            if schedule.cooling and role is not Role.RATE and Role.T1 in ends:
                found[node].keys["cooling"] = schedule.cooling
        phases += [list(ends.values())] if ends else []
    for number, nodes in enumerate(phases if len(phases) > 1 else [], 1):
        for node in nodes:
            found[node].keys["phase"] = str(number)

"""What the finders have learnt about each literal."""

from dataclasses import dataclass, field
from typing import Any

from tuner.objectives.source.reading import Role
from tuner.objectives.source.syntax.nodes import Node


@dataclass
class Found:
    """A literal with a purpose.

    Attributes
    ----------
    tuned, keys
        As in `Constant`.
    stem
        The start of its name, if it sets no variable.
    twins
        As in `Constant`.
    """

    role: Role = Role.OTHER
    tuned: bool = False
    keys: dict[str, Any] = field(default_factory=dict)
    stem: str = ""
    twins: list[Node] = field(default_factory=list)


Findings = dict[Node, Found]

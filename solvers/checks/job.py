"""What a check is asked to do, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

LINE, WARNING, FAULT = "line", "warning", "fault"


@dataclass(frozen=True)
class Job:
    instances: tuple[str, ...]  # files, or names like generated:7
    moves: tuple[str, ...]
    params: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    thorough: bool = True
    patience: float = 10.0  # seconds after which a try has hung

    def where(self, instance: str) -> str:
        return f"on {instance}; --seed {self.seed} repeats it"


class Note(NamedTuple):
    kind: str
    text: str
    moves: tuple[str, ...] = ()


def about(moves: tuple[str, ...], kind: str, text: str) -> Note:
    subject = f"move{'s' * (len(moves) > 1)} {', '.join(moves)}: " if moves else ""
    return Note(kind, subject + text, moves)


class Watch:
    """Is told what runs, so that a crash or a hang can be laid at the right door."""

    def preparing(self, instance: str) -> None:
        """Reading and compiling begin, which may take long."""

    def trying(self, moves: tuple[str, ...], instance: str) -> None:
        """Tries of these moves begin."""

    def alive(self, *progress: float) -> None:
        """The latest tries came back."""

"""What `check` found."""

from dataclasses import dataclass, field


@dataclass
class Inspection:
    lines: list[str] = field(default_factory=list)  # what was run and measured
    faults: list[str] = field(default_factory=list)  # these make results wrong
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        notes = [f"Warning: {text}" for text in self.warnings]
        notes += [f"FAULT: {text}" for text in self.faults] or ["No faults found."]
        return "\n".join([*self.lines, *notes])

"""What `check` found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass
class Inspection:
    lines: list[str] = field(default_factory=list)  # what was run and measured
    faults: list[str] = field(default_factory=list)  # these make results wrong
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.faults

    def show_features(self, of_instances: Sequence[Mapping[str, float]]) -> None:
        """Add a line with each feature's value, or with its range over the instances."""
        parts = []
        for name in of_instances[0]:
            values = [features[name] for features in of_instances]
            ends = dict.fromkeys(f"{end:.6g}" for end in (min(values), max(values)))
            parts.append(f"{name} = {' to '.join(ends)}")
        if parts:
            count = len(of_instances)
            self.lines.append(
                f"Features of {count:,} instance{'s' * (count > 1)}: {', '.join(parts)}"
            )

    def __str__(self) -> str:
        notes = [f"Warning: {text}" for text in self.warnings]
        clear = "No faults found, but see the warnings." if self.warnings else "No faults found."
        notes += [f"FAULT: {text}" for text in self.faults] or [clear]
        return "\n".join([*self.lines, *notes])

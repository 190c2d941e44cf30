"""The keys of a pahcer_config.toml."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tuner.core.runs import Direction

CONFIG, COMPANION = "pahcer_config.toml", "anneal-tuner.toml"


class _Table(BaseModel):
    """Unknown keys are allowed, because pahcer has keys that we do not use."""

    model_config = ConfigDict(frozen=True, strict=True)


class PahcerCommand(_Table):
    """One compile step or test step."""

    program: Annotated[str, Field(min_length=1)]
    args: list[str] = Field(default_factory=list)
    current_dir: str = "."
    stdin: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    measure_time: bool = True


class _Problem(_Table):
    objective: Literal["Max", "Min"]
    score_regex: str


class _Test(_Table):
    start_seed: Annotated[int, Field(ge=0)]
    end_seed: int
    threads: Annotated[int, Field(ge=0, le=1024)] = 0
    compile_steps: list[PahcerCommand] = Field(default_factory=list)
    test_steps: Annotated[list[PahcerCommand], Field(min_length=1)]


class PahcerConfig(_Table):
    """The tables of a pahcer_config.toml that a study needs."""

    problem: _Problem
    test: _Test

    @property
    def direction(self) -> Direction:
        return Direction.MAXIMIZE if self.problem.objective == "Max" else Direction.MINIMIZE


def is_config(path: Path, content: dict[str, Any]) -> bool:
    """Return whether a TOML file is pahcer's, by its name or by its tables."""
    tables = (isinstance(content.get(name), dict) for name in ("problem", "test"))
    return path.name == CONFIG or all(tables)

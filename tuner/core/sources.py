"""Where a study's parameters stand in a solver's source, which `apply` needs to know."""

from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    """The values that a literal may be replaced with."""

    REAL = "real"
    INT = "int"
    BOOL = "bool"


@dataclass(frozen=True)
class Literal:
    """A number or a boolean in a source file.

    Attributes
    ----------
    file
        Relative to the study's folder, with forward slashes.
    start, end
        Offsets into `SourceFile.data`. A minus sign is included, and quotation marks are not.
    line
        From 1.
    text
        As it is written, such as "5e4", "0.5f" or "1_000u64".
    kind
        REAL also for a whole number that is stored in a real, as in `double t0 = 200`.
    """

    file: str
    start: int
    end: int
    line: int
    text: str
    kind: Kind

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class TunedSource:
    """A solver's source as it was when it was tuned.

    Attributes
    ----------
    home
        The absolute path of the study's folder.
    study_file
        The name of the study file in it, if there is one.
    texts
        The `SourceFile.data` of each file that holds a parameter, decoded as Latin-1.
    literals
        The literal of each parameter, by its name. A parameter that has none is left out.
    twins
        A parameter may have more literals, which keep their distance from its own. They are in
        `literals` under other names, and this gives the parameter of each.
    main
        The study's key `source`.
    output
        The absolute path of the output folder, by which a project that was moved is found again.
    """

    home: str
    study_file: str | None
    texts: dict[str, str]
    literals: dict[str, Literal]
    twins: dict[str, str] = field(default_factory=dict)
    main: str | None = None
    output: str | None = None

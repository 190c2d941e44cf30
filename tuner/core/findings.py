"""Things that a user should hear about, in a form that code can act on."""

from dataclasses import dataclass
from enum import StrEnum


class FindingKind(StrEnum):
    """What a finding is about. Code looks at this, and never at the message."""

    UNUSED_PARAMETER = "unused_parameter"
    OTHER = "other"


@dataclass(frozen=True)
class Finding:
    """A warning.

    Attributes
    ----------
    message
        Whole sentences, for the user.
    kind
        What it is about.
    subject
        The name of the parameter that it is about, if there is one.
    """

    message: str
    kind: FindingKind = FindingKind.OTHER
    subject: str = ""


def unused_parameter(name: str, evidence: str) -> Finding:
    """Return the finding that a parameter seems to have no effect. `evidence` ends the sentence."""
    return Finding(f"{name} seems to be ignored: {evidence}", FindingKind.UNUSED_PARAMETER, name)

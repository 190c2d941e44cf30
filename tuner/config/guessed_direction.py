"""Recognising a direction that an earlier `init` guessed, and that no user has confirmed."""

import re

_GUESS = re.compile(
    r"""^[ \t]*direction[ \t]*=[ \t]*"""
    r"""("maximize"[ \t]*# ASSUMED|"(max|min)imize"[ \t]*# as .+ says[ \t\r]*$)""",
    re.MULTILINE,
)


def has_guessed_direction(text: str) -> bool:
    """Tell whether a study file's direction is marked as a guess.

    `init` wrote `# ASSUMED` only after "maximize", so "minimize" before it is the user's choice.

    Parameters
    ----------
    text
        The text of the study file.

    Returns
    -------
    bool
        True if the comment on the direction is `# ASSUMED...`, or like `# as README.md says`.
    """
    return _GUESS.search(text) is not None

"""Settings for a POSIX shell, with the values spelt as a tuned program was given them."""

import shlex

from tuner.objectives.command.environment import as_text
from tuner.reporting.export.answer import Answer
from tuner.reporting.export.languages import identifiers


def shell_lines(answer: Answer) -> str:
    formulas, lines = answer.formulas, [f"# {answer.heading}"]
    if formulas:
        options = " ".join(f"--set {name}=VALUE" for name in formulas.ranges)
        lines.append(f"# These are the constants. To apply the formulas, add {options}.")
    for name, value in answer.constants.items():
        variable = name if name.isascii() and name.isidentifier() else identifiers([name])[name]
        if name in formulas.by_parameter:
            lines.append(f"# {variable} = {formulas.text(name)}")
        lines.append(f"export {variable}={shlex.quote(as_text(value))}")
    return "\n".join(lines) + "\n"

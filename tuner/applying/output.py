"""Where `--output` puts the rewritten source."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from solvers.common.errors import InputError
from tuner.applying.saving import Change, below
from tuner.core.folders import is_study_output


def redirected(sources: Sequence[Change], output: Path, inputs: Iterable[Path]) -> list[Change]:
    """Return the changes that write the sources' new contents to a file, or into a folder.

    `inputs` are the files that must stay as they are.
    """
    changed = [each for each in sources if each.before != each.after] or sources[:1]
    if output.is_dir() or (len(changed) > 1 and not output.suffix and not output.exists()):
        targets = {output / below(each.name): each for each in sources}
    elif len(changed) > 1:
        names = " and ".join(each.name for each in changed)
        raise InputError(f"--output {output}: {names} change, so give a folder for them")
    else:
        targets = {output: changed[0]}
    inputs = [path for path in inputs if path.exists()]
    changes = []
    for path, source in targets.items():
        if path.exists() and any(map(path.samefile, inputs)):
            cause = "the study reads this file; to change the source itself, leave out --output"
            raise InputError(f"--output {path}: {cause}")
        if is_study_output(path.resolve()) or (path.exists() and not path.is_file()):
            raise InputError(f"--output {path}: this cannot be replaced; choose another name")
        before = path.read_bytes() if path.exists() else None
        changes.append(Change(path, path.name, before, source.after))
    return changes

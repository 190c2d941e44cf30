"""Where a study's source is now. Its project may have been moved or copied."""

import os
from contextlib import suppress
from pathlib import Path

from tuner.core.sources import TunedSource
from tuner.storage.folder import before_set_aside


def present_home(source: TunedSource, folder: Path) -> Path:
    """Return the folder to which the names of a source are relative.

    An output folder that has moved takes its project with it, unless it has plainly moved alone.
    """
    home = Path(source.home)
    if source.output is None:
        return home
    then, now = (before_set_aside(Path(os.path.abspath(p))) for p in (source.output, folder))
    if now == then:
        return home
    places = []
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        places.append(Path(os.path.normpath(now / os.path.relpath(home, then))))
    inside = then.is_relative_to(home)
    if inside:
        places += now.parents
    for place in places:
        if any((place / name).is_file() for name in source.texts):
            return place
    same_layout = inside and now == places[0] / then.relative_to(home)
    return places[0] if same_layout and now.resolve() != then.resolve() else home

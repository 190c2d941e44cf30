"""What a contest folder holds: its files and its instances."""

import glob
import os
import re
from collections import defaultdict
from pathlib import Path

from solvers.common.errors import InputError
from solvers.common.files import read_text
from tuner.objectives.command.sources import walk_project

WINDOWS_TOOLS = "tools_x86_64-pc-windows-gnu"  # AtCoder's tools, already built
_DEPTH, _MAX_TEXT_BYTES = 4, 2_000_000
_ANSWER_FOLDERS = {"out", "output", "outputs", "err", "pahcer"}  # Their files look like instances.
_INSTANCE_FOLDERS = ("in", "input", "inputs", "instances", "testcases", "cases", "tests", "data")
_NOT_INSTANCES = (".out", ".ans", ".sol", ".md", ".html", ".py", ".rs", ".cpp", ".toml", ".sh")


class Survey:
    """The files near the top of a folder, as paths relative to it, shallowest first."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: list[Path] = []
        for _, files in walk_project(folder, _DEPTH):
            self.files += [file.relative_to(folder) for file in files]
        self.files.sort(key=lambda file: (len(file.parts), file))

    def has(self, file: Path) -> bool:
        return (self.folder / file).is_file()

    def text(self, file: Path) -> str:
        """Return a file's text, or nothing for one that is binary, huge or unreadable."""
        if not self.has(file) or (self.folder / file).stat().st_size > _MAX_TEXT_BYTES:
            return ""
        try:
            return read_text(self.folder / file)
        except InputError:
            return ""

    def instances(self) -> tuple[str, int] | None:
        """Return a wildcard for the instance files, and their number."""
        groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
        for file in self.files:
            if _ANSWER_FOLDERS.intersection(file.parts[:-1]):
                continue
            if file.suffix not in _NOT_INSTANCES and file.name != "seeds.txt":
                groups[file.parent, file.suffix].append(file)

        def rank(group: tuple[Path, str]) -> int | None:
            parent, suffix = group
            if parent.name.lower() in _INSTANCE_FOLDERS:
                return _INSTANCE_FOLDERS.index(parent.name.lower())
            numbered = all(re.search(r"\d$", file.stem) for file in groups[group])
            likely = suffix == ".in" or (suffix == ".txt" and numbered)
            return len(_INSTANCE_FOLDERS) if likely else None

        def is_foreign(group: tuple[Path, str]) -> bool:
            return (WINDOWS_TOOLS in group[0].parts) != (os.name == "nt")

        ranks = ((rank(group), group) for group in groups)
        ranked = [(r, -len(groups[g]), is_foreign(g), g) for r, g in ranks if r is not None]
        if not ranked:
            return None
        parent, suffix = min(ranked)[-1]
        pattern = Path(glob.escape(parent.as_posix())) / f"*{glob.escape(suffix)}"
        return pattern.as_posix(), len(groups[parent, suffix])

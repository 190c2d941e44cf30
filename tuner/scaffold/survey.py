"""What a contest folder holds: its files, its instances, and the direction of its score."""

import glob
import re
from collections import defaultdict
from pathlib import Path

from solvers.common.errors import InputError
from solvers.common.files import read_text
from tuner.objectives.command.sources import walk_project

_DEPTH, _MAX_TEXT_BYTES = 4, 2_000_000
_ANSWER_FOLDERS = {"out", "output", "outputs", "err", "pahcer"}  # Their files look like instances.
_INSTANCE_FOLDERS = ("in", "input", "inputs", "instances", "testcases", "cases", "tests", "data")
_NOT_INSTANCES = (".out", ".ans", ".sol", ".md", ".html", ".py", ".rs", ".cpp", ".toml", ".sh")
_IS_BETTER = r"(\s+(the|your))?(\s+(absolute|raw|total))?(\s+scores?)?,?\s+(is|are|the)\s+better"
_SCORE_JA, _IS_BETTER_JA = r"(スコア|得点)[^。\n]{0,20}", r"(ほど|程|方が|ほうが)(良|よ|い)い"
# Most reliable first: a task may minimise a cost, but give a score that rises as the cost falls.
_DIRECTIONS = (
    {
        "maximize": rf"(higher|larger){_IS_BETTER}|{_SCORE_JA}(大き|高)い{_IS_BETTER_JA}",
        "minimize": rf"(lower|smaller){_IS_BETTER}|{_SCORE_JA}(小さ|低)い{_IS_BETTER_JA}",
    },
    {"maximize": r"maximi[sz]|最大化", "minimize": r"minimi[sz]|最小化"},
)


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

        ranked = [(r, -len(groups[g]), g) for g in groups if (r := rank(g)) is not None]
        if not ranked:
            return None
        parent, suffix = min(ranked)[2]
        pattern = Path(glob.escape(parent.as_posix())) / f"*{glob.escape(suffix)}"
        return pattern.as_posix(), len(groups[parent, suffix])

    def direction(self) -> tuple[str, Path] | None:
        """Return the direction and the file that states it, if all the documents agree.

        The solver's source is not used: it often minimises a cost in order to maximise the score.
        """
        documents = {
            file: self.text(file)
            for file in self.files
            if re.match(r"readme|problem|statement|task", file.stem, re.IGNORECASE)
            and file.suffix in ("", ".md", ".txt", ".html", ".rst")
        }
        for wordings in _DIRECTIONS:
            said: dict[str, Path] = {}
            for file, text in documents.items():
                for direction, words in wordings.items():
                    if re.search(words, text, re.IGNORECASE):
                        said.setdefault(direction, file)
            if said:
                return said.popitem() if len(said) == 1 else None
        return None

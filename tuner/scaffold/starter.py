"""Working solvers for an empty folder, and the lines in them that any solver can copy."""

import random
import re
from pathlib import Path

from solvers.common.files import read_text
from tuner.scaffold.languages import Language

STARTER_LANGUAGES = ("python", "cpp", "rust")
_STARTERS = Path(__file__).parent / "starters"
_INSTANCES = 20


def starter_files(language: Language) -> dict[Path, str]:
    """Return the text of a starter's files by their relative paths, with the solver first."""
    instances = {Path(f"in/{seed:04d}.txt"): _graph(seed) for seed in range(_INSTANCES)}
    return {Path(language.starter): read_text(_STARTERS / language.starter), **instances}


def lines_to_copy(language: Language) -> str:
    """Return the parameter reader and the schedule."""
    text = read_text(_STARTERS / language.starter)
    return re.split(r".* ---- .* ----\n", text)[1].strip()


def reader_lines(language: Language) -> str:
    """Return the parameter reader alone, which ends before the next definition or comment."""
    return re.split(r"\n(?=[\w/])", lines_to_copy(language))[0].strip()


def _graph(seed: int) -> str:
    rng = random.Random(seed)
    n = rng.randint(150, 300)
    edges = [(*rng.sample(range(n), 2), rng.randint(1, 100)) for _ in range(3 * n)]
    return f"{n} {len(edges)}\n" + "".join(f"{a} {b} {weight}\n" for a, b, weight in edges)

"""Working solvers for an empty folder."""

import random
from pathlib import Path

from solvers.common.files import read_text

STARTER_LANGUAGES = {"python": "main.py", "cpp": "main.cpp", "rust": "main.rs"}
_STARTERS = Path(__file__).parent / "starters"
_INSTANCES = 20


def starter_files(language: str) -> dict[Path, str]:
    """Return the text of a starter's files by their relative paths, with the solver first."""
    instances = {Path(f"in/{seed:04d}.txt"): _graph(seed) for seed in range(_INSTANCES)}
    name = STARTER_LANGUAGES[language]
    return {Path(name): read_text(_STARTERS / name), **instances}


def _graph(seed: int) -> str:
    rng = random.Random(seed)
    n = rng.randint(150, 300)
    edges = [(*rng.sample(range(n), 2), rng.randint(1, 100)) for _ in range(3 * n)]
    return f"{n} {len(edges)}\n" + "".join(f"{a} {b} {weight}\n" for a, b, weight in edges)

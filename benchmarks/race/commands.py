"""The studies of the two C++ beds, each laid out with its instances in a temporary folder."""

import atexit
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT

_CHANNELS, _LINKS_EACH = 16, 6


def _folder_with(*sources: Path) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="race-"))
    atexit.register(shutil.rmtree, folder)
    (folder / "in").mkdir()
    for source in sources:
        shutil.copy(source, folder)
    return folder


def contest_study(count: int) -> Path:
    """The example's own study, less its scorer: the solver prints the same score."""
    example = ROOT / "studies" / "contest"
    folder = _folder_with(*example.glob("*.cpp"), example / "Makefile")
    subprocess.run(["make", "-s", "build/gen"], cwd=folder, check=True)
    subprocess.run([folder / "build" / "gen", folder / "in", str(count)], check=True)
    study = (example / "study.toml").read_text()
    (folder / "study.toml").write_text(re.sub(r"(?m)^score = .*$", "", study))
    return folder / "study.toml"


def _channels_instance(seed: int) -> str:
    """Link the closest pairs of random points; the closer a pair, the wider the gap it needs."""
    rng = np.random.default_rng(seed)
    count = int(rng.integers(70, 110))
    points = rng.random((count, 2))
    a, b = np.triu_indices(count, 1)
    closest = np.argsort(np.linalg.norm(points[a] - points[b], axis=1))[: _LINKS_EACH * count]
    gaps = np.linspace(5, 2, len(closest), endpoint=False).astype(int)
    links = np.column_stack([a[closest], b[closest], gaps, rng.integers(10, 100, len(closest))])
    rows = [[count, _CHANNELS, len(links)], *links.tolist()]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def channels_study(count: int) -> Path:
    here = Path(__file__).parent
    folder = _folder_with(here / "channels.cpp", here / "channels.toml")
    for number in range(count):
        (folder / "in" / f"{number:04}.txt").write_text(_channels_instance(number))
    return folder / "channels.toml"

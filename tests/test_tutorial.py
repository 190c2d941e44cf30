"""The tutorial's commands take an untouched source to a tuned one."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tuner.cli import main

ROOT = Path(__file__).parents[1]
TUTORIAL = (ROOT / "docs/tutorial/commands.md").read_text(encoding="utf-8")


def run_as_shown(command, *options):
    """Run the tutorial's first line with this command."""
    line = re.search(rf"(?m)^anneal-tuner {command} .*", TUTORIAL)[0]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "argv", [*shlex.split(line), *options])
        main()
    assert stop.value.code == 0


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_tune_and_apply_change_only_the_tuned_numbers(tmp_path, monkeypatch):
    folder = tmp_path / "sprinklers"
    shutil.copytree(ROOT / "studies/contest", folder, ignore=shutil.ignore_patterns("build"))
    monkeypatch.chdir(folder)
    source = Path("plain.cpp")
    # Short runs and a start that is far too hot give a clear verdict quickly.
    before = source.read_text().replace("TIME_LIMIT = 0.1", "TIME_LIMIT = 0.01")
    before = before.replace("= 300, END_TEMP = 30;", "= 1000, END_TEMP = 200;")
    source.write_text(before)
    files = set(Path().iterdir())

    run_as_shown("tune", "--runs", "60", "--jobs", "1", "--time-limit", "5")
    assert source.read_text() == before
    assert set(Path().iterdir()) == files | {Path("reports")}
    best = json.loads(Path("reports/plain/best.json").read_text())
    assert best["verdict"] == "improved"

    run_as_shown("apply")
    numbers = r"START_TEMP = (.+), END_TEMP = (.+);|\(r < (\d+)\)"
    written = [text for found in re.findall(numbers, source.read_text()) for text in found if text]
    names = ["START_TEMP", "END_TEMP", "main_p_1", "main_p_2"]
    assert dict(zip(names, map(float, written), strict=True)) == best["params"]
    assert re.sub(numbers, "", source.read_text()) == re.sub(numbers, "", before)
    assert Path("reports/plain/originals/1/plain.cpp.orig").read_text() == before

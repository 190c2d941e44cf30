import os
import shlex
import shutil
import subprocess
import tomllib

import pytest

import tuner
from tuner.objectives.command.trace import TraceReader
from tuner.scaffold.languages import TOOLCHAINS
from tuner.scaffold.starter import STARTER_LANGUAGES


def need_compiler(language):
    for compiler in TOOLCHAINS[language].compiler.split()[:1]:
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")


def run(line, folder, stdin=b"", **variables):
    options = {"cwd": folder, "env": os.environ | variables, "input": stdin}
    return subprocess.run(shlex.split(line), capture_output=True, check=True, **options)


@pytest.mark.parametrize("language", STARTER_LANGUAGES)
def test_starter_tunes_scores_truly_and_traces(tmp_path, language):
    need_compiler(language)
    folder = tmp_path / "new"
    result = tuner.init(folder, language=language)
    assert not result.to_do
    params = tomllib.loads(result.study.read_text())["params"]
    assert params == {"T0": {"default": 100}, "paramA": {"default": 1}, "paramB": {"default": 4}}
    tuner.tune(result.study, runs=12, iterations=5000, jobs=1, out=tmp_path / "report")
    header, *rows = (tmp_path / "report/runs.csv").read_text().splitlines()
    assert "mix_pair" in header and rows and all(",ok," in row for row in rows)

    line = tomllib.loads(result.study.read_text())["command"]["run"]
    graph = (folder / "in/0000.txt").read_bytes()
    quiet = run(line, folder, graph, ITERATIONS="5000")
    side = quiet.stdout.split()
    edges = [map(int, row.split()) for row in graph.splitlines()[1:]]
    cut = sum(weight for a, b, weight in edges if side[a] != side[b])
    assert quiet.stderr.decode().strip() == f"Score = {cut}"

    traced, reader = run(line, folder, graph, ITERATIONS="5000", ANNEAL_TRACE="1"), TraceReader()
    reader.feed(traced.stderr)
    assert traced.stdout == quiet.stdout
    assert sorted(reader.as_dict()["moves"]) == ["flip", "pair"]
    lines = traced.stderr.decode().splitlines()[:-1]
    counts = [word.split("=")[1].split(",") for line in lines for word in line.split()[3:]]
    assert sum(int(tries) for tries, _, _ in counts) == 5000
    assert sum(float(gain) for _, _, gain in counts) == cut

import os
import re
import shlex
import shutil
import subprocess
import textwrap
import tomllib

import pytest

import tuner
from solvers.parameters.schedule import temperature
from tuner.objectives.command.trace import TraceReader
from tuner.scaffold.languages import LANGUAGES
from tuner.scaffold.starter import STARTER_LANGUAGES, lines_to_copy

C = 'int main() { printf("%.17g", temperature(0.3)); }'
PROGRAMS = {
    "cpp": ("main.cpp", "#include <cmath>\n#include <cstdio>\n#include <cstdlib>\nLINES\n" + C),
    "c": ("main.c", "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\nLINES\n" + C),
    "rust": ("main.rs", 'LINES\nfn main() { println!("{}", schedule()(0.3)); }'),
    "python": ("main.py", "import os\nLINES\nprint(temperature(0.3))"),
    "go": (
        "main.go",
        'package main\nimport ("fmt"; "math"; "os"; "strconv")\nLINES\n'
        "func main() { fmt.Println(temperature(0.3)) }",
    ),
    "java": (
        "Main.java",
        "class Main {\nLINES\n"
        "public static void main(String[] a) { System.out.println(temperature(0.3)); } }",
    ),
}


def need_compiler(language):
    for compiler in LANGUAGES[language].compiler.split()[:1]:
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")


def run(line, folder, stdin=b"", **variables):
    options = {"cwd": folder, "env": os.environ | variables, "input": stdin}
    return subprocess.run(shlex.split(line), capture_output=True, check=True, **options)


@pytest.mark.parametrize("language", LANGUAGES)
def test_lines_to_copy_give_our_schedule(tmp_path, language):
    need_compiler(language)
    name, text = PROGRAMS[language]
    (tmp_path / name).write_text(text.replace("LINES", lines_to_copy(LANGUAGES[language])))
    result = tuner.init(tmp_path)
    assert result.found["Parameters"] == "T0=100, paramA=1, paramB=4"
    command = tomllib.loads(result.study.read_text())["command"]
    if "build" in command:
        run(command["build"], tmp_path)
    printed = run(command["run"], tmp_path, T0="37.5", paramA="0.7", paramB="2").stdout
    assert float(printed) == pytest.approx(temperature(0.3, 37.5, 0.7, 2), rel=1e-12)


@pytest.mark.parametrize("language", LANGUAGES)
def test_advised_lines_keep_a_solvers_own_temperatures(tmp_path, language):
    need_compiler(language)
    name, text = PROGRAMS[language]
    text = re.sub(r"(temperature|schedule\(\))\(0.3\)", "temp0 - temp1", text)
    text = re.sub(
        r"\{ (?=[pfS])|(?<=LINES\n)(?=print)", r"\g<0>ENDS\n", text.replace('"math"; ', "")
    )
    (tmp_path / name).write_text(text.replace("ENDS", "temp0 = 30.0;\ntemp1 = 2.0;"))
    result = tuner.init(tmp_path, direction="min")
    reader, ends = map(textwrap.dedent, result.to_do[-1].split("\n\n")[1:4:2])
    (tmp_path / name).write_text(text.replace("LINES", reader).replace("ENDS", ends))
    command = tomllib.loads(result.study.read_text())["command"]
    if "build" in command:
        run(command["build"], tmp_path)
    assert float(run(command["run"], tmp_path).stdout) == 30 - 2
    assert float(run(command["run"], tmp_path, T0="9", T1="0.5").stdout) == 9 - 0.5


@pytest.mark.parametrize("language", STARTER_LANGUAGES)
def test_starter_tunes_scores_truly_and_traces(tmp_path, language):
    need_compiler(language)
    folder = tmp_path / "new"
    result = tuner.init(folder, language=language)
    assert not result.to_do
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

import shutil
import tomllib

import pytest

import tuner
from solvers.common.errors import InputError
from tuner.config.guessed_direction import has_guessed_direction
from tuner.config.target import read_target
from tuner.objectives.loading import load_objective

CPP = "int main() { double start_temp = 2e3; return exp(1); }"
RUST = "fn main() {}"
INSTANCES = {"in/0000.txt": "1", "in/0001.txt": "2"}
TOOLS = {
    "tools/Cargo.toml": '[package]\nname = "tools"',
    "tools/src/bin/gen.rs": RUST,
    "tools/src/bin/vis.rs": RUST,
    "tools/in/0000.txt": "1",
    "tools/seeds.txt": "0",
}
PAHCER = """
[problem]
objective = "Min"
score_regex = 'Score = (?P<score>\\d+)'
[test]
start_seed = 0
end_seed = 2
[[test.test_steps]]
program = "./a.out"
stdin = "in/{SEED04}.txt"
"""


def init_in(folder, files, **options):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    result = tuner.init(folder, **options)
    return result, tomllib.loads(result.study.read_text(encoding="utf-8"))


def objective_of(result):
    return load_objective(read_target(result.study, (), {}))[0]


def parameters_of(result):
    return load_objective(read_target(result.study, (), {}))[1]


def test_cpp_with_unbuilt_tools(tmp_path):
    files = {"a.cpp": CPP, "gen.cpp": CPP, **TOOLS}
    result, study = init_in(tmp_path, files, direction="min")
    solver, scorer = study["command"]["build"]
    assert solver.endswith(" a.cpp") and "--bin vis" in scorer
    assert study["command"]["score"] == "./tools/target/release/vis {input} {output}"
    assert study["instances"] == ["tools/in/*.txt"]
    assert study["params"]["T0"] == {"default": 2000}
    assert 'param("T0", 2000.0)' in result.summary()
    assert objective_of(result).direction == "minimize"


def test_cargo_with_an_interactive_tester(tmp_path):
    files = {"Cargo.toml": '[package]\nname = "ahc"', "src/main.rs": RUST, **TOOLS}
    _, study = init_in(tmp_path, {**files, "tools/src/bin/tester.rs": RUST})
    assert study["command"]["run"] == "./tools/target/release/tester ./target/release/ahc"
    assert "score" not in study["command"]


def test_pahcer_keeps_its_commands(tmp_path):
    result, study = init_in(tmp_path, {"main.cpp": CPP, "pahcer_config.toml": PAHCER, **INSTANCES})
    assert list(study) == ["params"]
    assert objective_of(result).direction == "minimize"


def test_problem_file(tmp_path):
    _, study = init_in(tmp_path, {"mine.py": "def start(i, s): ...\nMOVES = []", **INSTANCES})
    assert study == {"problem": "mine.py", "instances": ["in/*.txt"]}


def test_a_script_scores_and_an_unknown_direction_is_asked(tmp_path):
    files = {
        "my solver.py": 'import os\nprint(float(os.getenv("X", "3")))',
        "score.py": 'import sys\nprint("Score =", open(sys.argv[2]).read())',
    }
    result, _ = init_in(tmp_path, files | INSTANCES, ask=lambda question, choices: "minimize")
    assert "score 3, to minimize" in "\n".join(tuner.check(result.study).lines)


@pytest.mark.parametrize(
    ("file", "code", "default", "whole"),
    [
        ("a.cpp", 'double x = getenv("X") ? std::atof(getenv("X")) : 2e3;', 2000, False),
        ("a.cpp", 'int x = 7;\nif (auto p = getenv("X")) x = std::stoi(p);', 7, True),
        ("a.c", 'char* s = getenv("X");\ndouble x = s ? atof(s) : 5;', 5, False),
        ("a.cpp", 'double f(char* n, double d) { getenv(n); }\nauto x = f("X", 4);', 4, False),
        ("a.cpp", "#define P(n, d) auto n = getenv(#n) ? atof(getenv(#n)) : d\nP(X, .5);", 0.5, 0),
        ("a.rs", 'let x: usize = env::var("X")\n .map(|s| f(s))\n .unwrap_or(1_000);', 1000, True),
        ("a.rs", 'let x: f64 = env::var("X").unwrap_or("3".to_string()).parse();', 3, False),
        ("a.py", 'x = int(os.environ.get("X", "12"))\n# os.getenv("OLD", 1)', 12, True),
        ("a.py", 'D = 0.25\nx = float(os.getenv("X") or D)\nos.getenv("TL", 2)', 0.25, False),
        ("A.java", 'int x = parseInt(System.getenv().getOrDefault("X", "9"));', 9, True),
        (
            "a.go",
            'x := 1.5\nif s := os.Getenv("X"); s != "" {\nx, _ = strconv.ParseFloat(s)',
            1.5,
            0,
        ),
    ],
)
def test_variables_and_defaults(tmp_path, file, code, default, whole):
    result, study = init_in(tmp_path, {file: code, **INSTANCES}, source=file, direction="max")
    assert list(study["params"]) == ["X"]
    (parameter,) = parameters_of(result)
    assert (parameter.default, parameter.kind) == (default, "int" if whole else "real")


@pytest.mark.parametrize(
    "code",
    [
        "constexpr double START_TEMP = 3e3, END_TEMP = 5;",
        "#define START_TEMP 3000\n#define END_TEMP 5.0\n",
        "int max_t = 9; // temp0 = 7;\ndouble START_TEMP = 3000;\ndouble END_TEMP = 5;",
    ],
)
def test_a_hard_coded_schedule_stays_the_default(tmp_path, code):
    result, study = init_in(tmp_path, {"main.cpp": code + "int main() {}", **INSTANCES})
    assert study["params"] == {"T0": {"default": 3000}, "T1": {"default": 5}}
    assert 'END_TEMP = param("T1", 5.0);' in result.summary()


@pytest.mark.parametrize("statement", ["", "Minimize D. Score = 1e9 / D.", "Higher is better."])
def test_no_direction_is_guessed(tmp_path, statement):
    result, study = init_in(tmp_path, {"main.cpp": CPP, "README.md": statement, **INSTANCES})
    assert "direction" not in study["command"]
    assert "`tune` finds the direction" in result.summary()


@pytest.mark.parametrize(
    ("line", "guessed"),
    [
        ('direction = "maximize"  # ASSUMED: nothing here says which', True),
        ('direction = "minimize"  # as README.md says\r', True),
        ("direction = \"maximize\"  # as 'doc/the task.md' says", True),
        ('direction = "minimize"  # ASSUMED: nothing here says which', False),
        ('direction = "maximize"\n# ASSUMED', False),
        ('# direction = "maximize"  # ASSUMED', False),
        ('direction = "maximize"  # higher is better', False),
    ],
)
def test_an_earlier_guess_is_recognised(line, guessed):
    assert has_guessed_direction(f"[command]\n{line}\n[params]\n") == guessed


def test_other_names_for_a_schedule(tmp_path):
    code = 'print(float(os.getenv("AHC_START_TEMP", 50)), float(os.getenv("END_TEMP", 2)))'
    result, _ = init_in(tmp_path, {"main.py": code, **INSTANCES}, direction="max")
    assert [p.role for p in parameters_of(result)] == ["T0", "T1"]


@pytest.mark.parametrize("name", ["anneal-tuner.toml", "main.py"])
def test_nothing_is_overwritten(tmp_path, name):
    with pytest.raises(InputError, match="already exists"):
        init_in(tmp_path, {name: "mine"})
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "mine")]


def test_no_starter_among_a_contests_files(tmp_path):
    with pytest.raises(InputError, match="no solver was found"):
        init_in(tmp_path, TOOLS)


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_cargo_solver_and_tools_build_and_run(tmp_path):
    scorer = {"tools/src/bin/vis.rs": 'fn main() { println!("Score = 7"); }'}
    files = {"Cargo.toml": '[package]\nname = "ahc"', "src/bin/a.rs": RUST, **TOOLS, **scorer}
    result, _ = init_in(tmp_path, files, direction="max")
    assert "score 7" in "\n".join(tuner.check(result.study).lines)

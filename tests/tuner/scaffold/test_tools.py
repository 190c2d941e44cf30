"""How `init` calls a contest's generator and tester."""

import tomllib

import pytest

import tuner
from tuner.scaffold import tools

WINDOWS = "tools_x86_64-pc-windows-gnu"
INSTANCES = {"in/0000.txt": "1"}
CARGO = {"tools/Cargo.toml": '[package]\nname = "tools"'}
BUILT = "./tools/target/release"


def study_for(folder, files):
    for name, text in {"main.cpp": "int main() {}", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        if text.startswith(("#!", "\0", "MZ")):
            (folder / name).chmod(0o755)
    return tomllib.loads(tuner.init(folder, direction="max").study.read_text())


@pytest.mark.parametrize(
    ("files", "generate"),
    [
        ({"gen.cpp": 'int main() { puts("usage: gen SEED"); }'}, "./anneal-gen {seed}"),
        ({"tools/gen.cpp": "int main() { mt19937 r(atoi(argv[1])); }"}, "./anneal-gen {seed}"),
        ({"gen.py": "random.seed(int(sys.argv[1]))"}, "gen.py {seed}"),
        ({"gen.py": 'p.add_argument("--seed")'}, "gen.py --seed {seed}"),
        ({"gen.py": 'for i, s in enumerate(open(sys.argv[1])): f"{i:04}.txt"'}, "gen.py {seeds}"),
        ({"gen": "\0Usage: gen <seed>\0"}, "./gen {seed}"),
        ({"tools/target/release/gen": "\0Path to seeds.txt"}, f"{BUILT}/gen {{seeds}}"),
        ({"tools/target/release/gen": "\0", "tools/seeds.txt": "0"}, f"{BUILT}/gen {{seeds}}"),
        (
            {"tools/src/bin/gen.rs": "struct Cli { seeds: String }\nfn main() {}", **CARGO},
            f"{BUILT}/gen {{seeds}}",
        ),
        (
            {"tools/gen.rs": "fn main() {}", "tools/README.md": "cargo run --bin gen < seeds.txt"},
            "./anneal-gen",
        ),
        ({"gen.py": "n = int(sys.argv[1])"}, None),
        ({"gen.py": "seed = sys.argv[1]\nn = sys.argv[2]"}, None),
        ({"gen.cpp": "int gen(int seed) { return argv[1]; }"}, None),
    ],
)
def test_a_generator_is_used_beside_files_if_its_call_is_clear(tmp_path, files, generate):
    study = study_for(tmp_path, files | INSTANCES)
    found = study["command"].get("generate")
    assert (found and found.removeprefix("python3 ").removeprefix("python ")) == generate
    assert study["instances"] == ["in/*.txt"]


def test_a_generator_and_a_scorer_are_enough(tmp_path):
    study = study_for(tmp_path, dict.fromkeys(["tools/gen.cpp", "tools/vis.cpp"], "int main() {}"))
    assert "instances" not in study
    assert study["command"]["generate"] == "./anneal-gen {seed}"
    assert study["command"]["build"][-1].endswith("-o anneal-gen tools/gen.cpp")


@pytest.mark.parametrize(
    ("source", "readme", "arguments"),
    [
        ('eprintln!("Usage: {} <input> <command> [<args>...]");', "", " {input}"),
        ("let text = read_to_string(&args[1]);", "", " {input}"),
        ("", "cargo run --release --bin tester in.txt cmd", " {input}"),
        ('eprintln!("Usage: {} <command>");', "cargo run -r --bin tester cmd < in.txt", ""),
        ("popen(args[1])", "", ""),
    ],
)
def test_where_a_tester_takes_its_input(tmp_path, source, readme, arguments):
    files = {"tools/src/bin/tester.rs": source, "tools/README.md": readme, **CARGO, **INSTANCES}
    run = study_for(tmp_path, files)["command"]["run"]
    assert run == f"{BUILT}/tester{arguments} ./anneal-solver"


def test_topcoders_tester_needs_no_instances(tmp_path):
    study = study_for(tmp_path, {"tester.jar": "PK", "gen.py": "seed = sys.argv[1]"})
    run = "java -jar tester.jar -exec ./anneal-solver -seed {seed} -novis"
    assert study["command"]["run"] == run
    assert "instances" not in study and "generate" not in study["command"]


@pytest.mark.parametrize(
    ("exe", "score", "generate"),
    [
        (".exe", f"./{WINDOWS}/vis.exe", f"./{WINDOWS}/gen.exe {{seeds}}"),
        ("", f"{BUILT}/vis", None),
    ],
)
def test_atcoders_windows_folder(tmp_path, monkeypatch, exe, score, generate):
    monkeypatch.setattr(tools, "EXE", exe)
    monkeypatch.delenv("WSL_DISTRO_NAME", raising=False)
    files = {f"{WINDOWS}/{name}": "MZ\0" for name in ("gen.exe", "vis.exe", "in/0000.txt")}
    study = study_for(tmp_path, {**files, **CARGO, "tools/src/bin/vis.rs": "fn main() {}"})
    assert study["instances"] == [f"{WINDOWS}/in/*.txt"]
    assert study["command"]["score"] == score + " {input} {output}"
    assert study["command"].get("generate") == generate

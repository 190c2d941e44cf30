import json
import shutil
import subprocess
import sys

import pytest

import tuner
from solvers import InputError
from solvers.parameters.formulas import LINEAR, NO_FORMULAS, POWER, FeatureRange, Formula, Formulas
from solvers.parameters.schedule import temperature
from tests.simulated import Simulated, noise_only, simulate

TEXT = 'it\'s "a" \\ $HOME `id` ??/ {é}\t1*/'
PARAMETERS = {
    "T0": {"default": 30.0},
    "paramA": {"default": 1},
    "paramB": {"default": 4.0},
    "hot": {"default": 9, "type": "int", "role": "T0", "phase": "fine\n*/"},
    "cold": {
        "default": 2,
        "type": "int",
        "role": "T1",
        "phase": "fine\n*/",
        "cooling": "exponential",
    },
    "static": {"default": 3, "type": "int", "low": 1, "high": 8},
    "static_": {"default": -1e-7},
    "temperature": {"default": 0.5},
    "true": {"default": True, "choices": [True, False]},
    "start": {"default": TEXT, "choices": [TEXT, "b"]},
    "mix_flip": {"default": 0.25},
    "mix_2opt": {"default": 0.75},
    "mix_off": {"default": 0.0},
    "end_mix_flip": {"default": 0.8},
    "end_mix_2opt": {"default": 0.2},
    "end_mix_off": {"default": 0.0},
}
CONSTANTS = {name: table["default"] for name, table in PARAMETERS.items()}
FORMULAS = Formulas(
    {
        "T0": Formula(POWER, 3.1, {"N": 0.52, "in": -0.3}),
        "static": Formula(LINEAR, -2, {"N": 1.7}, low=1, high=8, integer=True),
        "temperature": Formula(LINEAR, 0.5, {"in": -0.25}, low=0.0),
        "mix_flip": Formula(POWER, 0.05, {"N": 0.4}, 0.0, 1.0),
    },
    {"N": FeatureRange(10, 1000), "in": FeatureRange(-2, 3)},
)
PLACES = [(50, 0.5), (300, -1), (1000, 3), (-4, -50), (1e9, 7)]
PROGRESS, DRAWS = 0.3, [0.0, 0.2, 0.33, 0.4, 0.5, 0.6, 0.999999]
NUMBERS = [name for name in CONSTANTS if name not in ("start", "true")]
FIELDS = ["static__" if name == "static" else name for name in NUMBERS]


def study(folder, formulas=FORMULAS):
    options = {"end_mix": True, "set": {"paramA": 1}, "runs": 1, "out": folder}
    simulate(Simulated(noise_only, count=1), PARAMETERS, **options)
    return with_answer(folder, CONSTANTS, formulas)


def with_answer(folder, params, formulas):
    gain = {"mean": 2.5, "low": 1.0, "high": 4.0, "unit": "percent"}
    best = {"params": params, "verdict": "improved", "gain": gain}
    (folder / "best.json").write_text(json.dumps(best | formulas.to_json()))
    return folder


def module_of(folder):
    names = {}
    exec(tuner.export(folder, "python"), names)
    return names


def expected(formulas, N, other):
    """Return the parameters, both temperatures and the moves picked, without exported code."""
    p = formulas.apply(CONSTANTS, {"N": N, "in": other})
    flip = p["mix_flip"] + (p["end_mix_flip"] - p["mix_flip"]) * PROGRESS
    heats = [temperature(PROGRESS, p["T0"], 1, 4), 9 * (2 / 9) ** PROGRESS]
    return pytest.approx(
        [*(p[n] for n in NUMBERS), *heats, *(int(u >= flip) for u in DRAWS)], 1e-12
    )


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def check_program(program, formulas):
    text, *rows = output_of(program).splitlines()
    assert text == TEXT
    for row, place in zip(rows, PLACES, strict=True):
        assert list(map(float, row.split())) == expected(formulas, *place)


both = pytest.mark.parametrize("formulas", [FORMULAS, NO_FORMULAS], ids=["formulas", "constants"])


@both
def test_python_gives_the_values_and_their_types(tmp_path, formulas):
    code = module_of(study(tmp_path, formulas))
    for N, other in PLACES:
        p = code["params"](N=N, unused=1, **{"in": other})
        heats = [code[name](p, PROGRESS) for name in ("temperature", "temperature_fine___")]
        moves = [code["pick_move"](p, u, PROGRESS) for u in DRAWS]
        assert [*(p[name] for name in NUMBERS), *heats, *moves] == expected(formulas, N, other)
        assert (p["start"], type(p["static"]), type(p["true"])) == (TEXT, int, bool)


@both
@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_cpp_agrees_in_a_file_full_of_macros(tmp_path, formulas):
    shown = [f"p.{field}" for field in FIELDS]
    shown += [f"tuned::temperature{phase}(p, {PROGRESS})" for phase in ("", "_fine___")]
    shown += [f"tuned::pick_move(p, {u}, {PROGRESS})" for u in DRAWS]
    calls = [f"tuned::params({f'{N}, {other}' if formulas else ''})" for N, other in PLACES]
    source = f"""
        #include <cmath>
        #include <cstdio>
        #include <string>
        using namespace std;
        #define N 50
        #define int long long
        #define max(a, b) nonsense
        #define x first
        double T0, temperature, params, values, total;
        {tuner.export(study(tmp_path, formulas), "cpp")}
        void show(tuned::Params p) {{
            static_assert(sizeof(p.true_) == 1 && decltype(p.static__)(1) / 2 == 0, "types");
            {"".join(f'printf("%.17g ", double({value}));' for value in shown)} puts("");
        }}
        signed main() {{
            puts({calls[0]}.start.c_str()); {"".join(f"show({call});" for call in calls)}
        }}"""
    flags = ["-std=c++11", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-x", "c++"]
    output_of("g++", *flags, "-", "-o", tmp_path / "main", input=source)
    check_program(tmp_path / "main", formulas)


@both
@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
def test_rust_agrees(tmp_path, formulas):
    shown = [f"p.{field}" for field in FIELDS]
    shown += [f"tuned::temperature{phase}(&p, {PROGRESS})" for phase in ("", "_fine___")]
    shown += [f"tuned::pick_move(&p, {u}, {PROGRESS})" for u in DRAWS]
    calls = [f"tuned::params({f'{N:f}, {other:f}' if formulas else ''})" for N, other in PLACES]
    source = f"""
        {tuner.export(study(tmp_path, formulas), "rust")}
        fn show(p: tuned::Params) {{
            let _: (i64, bool, f64) = (p.static__, p.true_, p.paramA);
            println!("{"{} " * len(shown)}", {", ".join(shown)});
        }}
        fn main() {{
            println!("{{}}", {calls[0]}.start); {"".join(f"show({call});" for call in calls)}
        }}"""
    output_of("rustc", "--edition=2021", "-", "-o", tmp_path / "main", input=source)
    check_program(tmp_path / "main", formulas)


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize("features", [{}, {"N": 50, "in": 0.5}])
def test_a_shell_passes_on_the_values(tmp_path, features):
    lines = tuner.export(study(tmp_path), "env", set=features)
    found = output_of("sh", "-c", lines + "printenv start; printenv true; printenv T0").split("\n")
    wanted = FORMULAS.apply(CONSTANTS, features) if features else CONSTANTS
    assert (found[0], found[1], float(found[2])) == (TEXT, "1", wanted["T0"])
    assert ("# T0 = 3.1 * N^0.52 * exp(-0.3 * in)" in lines) == (not features)


@pytest.mark.parametrize("scaled", [True, False])
def test_the_first_line_gives_the_verdict_and_the_unit(tmp_path, scaled):
    if scaled:
        result = tuner.tune("tsp", iterations=100, runs=1, in_process=True, out=tmp_path)
        with_answer(tmp_path, result.params, NO_FORMULAS)
    else:
        study(tmp_path)
    first = tuner.export(tmp_path, "rust").splitlines()[0]
    assert "improved" in first and "+2.5% (95% interval +1% to +4%)" in first
    assert ("scale(instance)" in first) == scaled


def test_a_tuned_study_exports_its_parameters(tmp_path):
    result = simulate(runs=60, out=tmp_path)
    code = module_of(tmp_path)
    assert code["params"]() == result.params
    flip = result.params["mix_flip"]
    assert code["pick_move"](result.params, flip / 2) == code["MOVE_flip"]
    assert code["pick_move"](result.params, (1 + flip) / 2) == code["MOVE_swap"]


def cooled(folder, end, cooling):
    params = {"T0": 3000.0, "T1": {"default": end, "cooling": cooling}}
    return simulate(Simulated(noise_only, count=1), params, runs=1, out=folder)


@pytest.mark.parametrize(
    ("end", "cooling", "middle"),
    [(0, "linear", 1500), (30, "linear", 1515), (30, "exponential", 300)],
)
def test_the_temperature_has_the_declared_form_and_stops_at_its_ends(
    tmp_path, end, cooling, middle
):
    cooled(tmp_path, end, cooling)
    code = module_of(tmp_path)
    heats = [code["temperature"](code["params"](), progress) for progress in (-1, 0, 0.5, 1, 1.2)]
    assert heats == pytest.approx([3000, 3000, middle, end, end])


@pytest.mark.parametrize("format", ["python", "cpp", "rust"])
@pytest.mark.parametrize(
    ("cooling", "advice"), [(None, 'the key cooling = "linear"'), ("exponential", "T1 above 0")]
)
def test_a_schedule_in_doubt_gets_a_comment_and_no_function(tmp_path, format, cooling, advice):
    cooled(tmp_path, 30, cooling)
    with_answer(tmp_path, {"T0": 3000, "T1": 0}, NO_FORMULAS)
    (line,) = (
        line for line in tuner.export(tmp_path, format).splitlines() if "temperature" in line
    )
    assert line.lstrip().startswith(("#", "//")) and advice in line


def test_progress_beyond_its_range_counts_as_the_nearest_end(tmp_path):
    code = module_of(study(tmp_path, NO_FORMULAS))
    p = code["params"]() | {"paramA": 0.5}
    assert [code["temperature"](p, progress) for progress in (-0.5, 1.5)] == [30, 0]
    # The weight of flip goes from 0.25 to 0.8.
    assert [code["pick_move"](p, u, -1) for u in (0.24, 0.26)] == [0, 1]
    assert [code["pick_move"](p, u, 2) for u in (0.79, 0.81)] == [0, 1]


def edited(**changes):
    return {"T0": {"form": POWER, "coefficient": 1, "slopes": {"N": 1}, **changes}}


@pytest.mark.parametrize(
    ("changes", "format", "features", "cause"),
    [
        ({}, "pyton", {}, "did you mean 'python'"),
        ({}, "env", {"N": 5}, "need the feature in"),
        ({}, "env", {"N": "big", "in": 1}, "not a finite number"),
        ({}, "env", {"T0": 5}, "a parameter"),
        ({"formulas": edited(form="cubic")}, "cpp", {}, "best.json: its formulas"),
        ({"formulas": edited(coefficient=float("nan"))}, "cpp", {}, "best.json: its formulas"),
        ({"params": {"T0": [1]}, "formulas": {}}, "cpp", {}, "best.json: T0 should be"),
    ],
)
def test_bad_input_is_refused(tmp_path, changes, format, features, cause):
    study(tmp_path)
    best = tmp_path / "best.json"
    best.write_text(json.dumps(json.loads(best.read_text()) | changes))
    with pytest.raises(InputError, match=cause):
        tuner.export(tmp_path, format, set=features)

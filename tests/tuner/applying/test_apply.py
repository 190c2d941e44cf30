import os
import shutil
import sys

import pytest

import tuner
from solvers import InputError
from tests.marked import edit_best, filled, improved, make_study
from tests.simulated import ONE_PARAMETER, Simulated, bowl, noise_only, simulate
from tuner.cli import main
from tuner.storage.folder import locked

CODE = """\
// 温度の表示 100
const double T0 = <<T0=100>>,  T1 = <<T1=1e-1>>;\t// keep
int depth = <<depth=3>>;
bool greedy = <<greedy=true>>;
"""
HEADER = "#define RATE <<rate=0.5f>>\n"
STUDY = """\
source = "main.cpp"
[params]
T0 = { default = 100 }  # main.cpp:2
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("original")
    make_study(home, {"main.cpp": CODE, "lib/rate.h": HEADER})
    (home / "study.toml").write_text(STUDY)
    return home


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    """Every test works in a copy of the project, and must leave the old place alone."""
    before = files(original)
    shutil.copytree(original, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    yield improved(tmp_path / "copy/reports/main", T0=250.5)
    assert files(original) == before


def files(home):
    paths = (path for path in home.rglob("*") if path.is_file() and "reports" not in path.parts)
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}


def read(name):
    with open(name, encoding="utf-8", newline="") as file:
        return file.read()


def write(name, text):
    with open(name, "w", encoding="utf-8", newline="") as file:
        file.write(text)


def test_only_the_literals_change_and_the_originals_are_kept(folder):
    result = tuner.apply(improved(folder, T1=0.025, depth=5, greedy=False, rate=0.75))
    assert read("main.cpp") == filled(CODE, T0="250.5", T1="2.5e-2", depth="5", greedy="false")
    assert read("lib/rate.h") == "#define RATE 0.75f\n"
    assert read("study.toml") == STUDY.replace("100", "250.5")
    assert "-int depth = 3;\n" in result.diff and "+int depth = 5;\n" in result.diff
    assert "The original is kept as reports/main/originals/1/main.cpp.orig" in result.summary()

    before = files(folder.parents[1])
    assert tuner.apply(folder).summary().startswith("There is nothing to change.")
    assert files(folder.parents[1]) == before
    tuner.apply(edit_best(folder, candidate={"T0": 7}), candidate=True)
    assert read("main.cpp") == filled(CODE, T0="7.0")
    assert read(folder / "originals/1/main.cpp.orig") == filled(CODE)
    assert read(folder / "originals/2/lib/rate.h.orig") == "#define RATE 0.75f\n"


@pytest.mark.parametrize(
    ("encoding", "mark"), [("shift_jis", ""), ("utf-8", "\ufeff"), ("utf-16-be", "\ufeff")]
)
def test_the_encoding_and_the_line_ends_are_kept(tmp_path, encoding, mark, monkeypatch, capfd):
    code = mark + CODE.replace("\n", "\r\n")
    folder = improved(make_study(tmp_path, {"main.cpp": code}, encoding), T0=2)
    code = code.replace("int depth", "int more;\r\nint depth")
    (tmp_path / "main.cpp").write_bytes(filled(code).encode(encoding))
    with (
        open(tmp_path / "printed", "w", encoding="ascii") as terminal,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", terminal)
        patch.setattr(sys, "argv", ["anneal-tuner", "apply", str(folder)])
        with pytest.raises(SystemExit, match="0"):
            main()
    assert (tmp_path / "main.cpp").read_bytes() == filled(code, T0="2.0").encode(encoding)
    assert "\n+const double T0 = 2.0,  T1" in read(tmp_path / "printed")
    assert "The rest of main.cpp has changed" in read(tmp_path / "printed")


@posix
def test_a_link_and_a_mode_are_kept(folder):
    os.rename("main.cpp", "real.cpp")
    os.symlink("real.cpp", "main.cpp")
    os.chmod("real.cpp", 0o750)
    tuner.apply(folder)
    assert os.path.islink("main.cpp") and os.stat("real.cpp").st_mode & 0o777 == 0o750
    assert read("real.cpp") == filled(CODE, T0="250.5")


@pytest.mark.parametrize("failing", ["main.cpp", "rate.h", "study.toml"])
def test_a_failure_to_write_one_file_leaves_all_as_they_were(folder, monkeypatch, failing):
    def replace(source, target, replace=os.replace):
        if target.name == failing:
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    before = files(folder.parents[1])
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(InputError, match=f"{failing}: Permission denied"):
        tuner.apply(improved(folder, rate=0.75))
    assert files(folder.parents[1]) == before


def test_every_lost_literal_is_named_and_nothing_is_written(folder):
    write("main.cpp", filled(CODE, depth="4"))
    write("lib/rate.h", "")
    before = files(folder.parents[1])
    with pytest.raises(InputError) as error:
        tuner.apply(folder)
    assert "depth, which was 3 at main.cpp:3, is now 4, at line 3" in str(error.value)
    assert "rate, which was 0.5f at lib/rate.h:1, is gone" in str(error.value)
    assert files(folder.parents[1]) == before


def test_a_copy_without_its_source_does_not_lead_to_the_old_place(folder):
    os.remove("main.cpp")
    shutil.rmtree("lib")
    with pytest.raises(InputError, match=r"copy.main\.cpp"):
        tuner.apply(folder)


@pytest.mark.parametrize("place", ["project/reports/main/earlier/1", "project/old", "away"])
def test_an_output_folder_that_moved_alone_still_finds_its_source(tmp_path, place):
    folder = improved(make_study(tmp_path / "project", {"main.cpp": CODE}), T0=2)
    shutil.copytree(shutil.move(folder, tmp_path / "moving"), tmp_path / place)
    tuner.apply(tmp_path / place)
    assert read(tmp_path / "project/main.cpp") == filled(CODE, T0="2.0")


def test_diff_and_output_leave_the_project_alone_even_while_it_runs(folder, tmp_path):
    before, output = files(folder.parents[1]), tmp_path / "submit.cpp"
    write(output, "precious")
    with locked(folder):
        with pytest.raises(InputError, match="running here; wait for it, or use --diff"):
            tuner.apply(folder)
        assert "+T0 = { default = 250.5 }" in tuner.apply(folder, diff=True).diff
        result = tuner.apply(folder, output=output)
    assert read(output) == filled(CODE, T0="250.5")
    assert read(result.originals[output]) == "precious"
    assert files(folder.parents[1]) == before


def test_several_changed_files_need_a_folder(folder):
    with pytest.raises(InputError, match="give a folder"):
        tuner.apply(improved(folder, rate=0.75), output="submit.cpp")
    tuner.apply(folder, output="submit")
    assert read("submit/main.cpp") == filled(CODE, T0="250.5")
    assert read("submit/lib/rate.h") == "#define RATE 0.75f\n"


@pytest.mark.parametrize("output", ["main.cpp", ".", "study.toml", "reports/main/study.log"])
def test_output_never_replaces_what_the_study_needs(folder, output):
    with pytest.raises(InputError, match="--output"):
        tuner.apply(folder, output=output)


@pytest.mark.parametrize(
    ("best", "why"),
    [
        ({"verdict": "keep_defaults", "params": {"T0": 100}}, "keep the defaults"),
        ({"verdict": "unchecked", "params": {"T0": 100}}, "no checked answer"),
        ({"verdict": "keep_defaults", "reason": "as_it_stands"}, "as it stands"),
    ],
)
def test_without_a_gain_nothing_changes(folder, best, why):
    before = files(folder.parents[1])
    text = tuner.apply(edit_best(folder, **best)).summary()
    assert all(part in text for part in ("nothing to change", why, "--candidate"))
    assert files(folder.parents[1]) == before
    tuner.apply(folder, output="submit.cpp")
    assert read("submit.cpp") == filled(CODE)
    write("main.cpp", "")
    assert "no longer holds" in tuner.apply(folder).summary()


def test_a_fixed_value_is_written_whatever_the_verdict(tmp_path):
    tuner.apply(make_study(tmp_path, {"main.cpp": CODE}, set={"depth": 8}))
    assert read(tmp_path / "main.cpp") == filled(CODE, depth="8")


def test_a_twin_keeps_its_distance(tmp_path):
    code = "fn f() { match r { 0..=<<p=29>> => a(), <<p_twin=30>>..=99 => b() } }"
    folder = improved(make_study(tmp_path, {"main.rs": code}), p=44)
    assert tuner.apply(folder).written and not tuner.apply(folder).written
    assert read(tmp_path / "main.rs") == filled(code, p="44", p_twin="45")


def test_a_real_verdict_from_the_summary_to_the_source(tmp_path):
    code = {"main.py": "x = <<x=0.2>>\nLIMIT = 1.9\n"}
    options = {"solver": Simulated(bowl), "params": ONE_PARAMETER, "runs": 60, "run_time": 0.1}
    folder = make_study(tmp_path, code, **options)
    tuned = tuner.report(folder)
    assert f"run: anneal-tuner apply {folder.as_posix()}\n" in tuned.summary()
    assert "x  main.py:1" in tuned.summary() and "anneal-tuner apply" in tuned.page()
    text = tuner.apply(folder).summary()
    assert read(tmp_path / "main.py") == f"x = {tuned.params['x']}\nLIMIT = 1.9\n"
    assert "checked on runs of 0.1 s" in text and "not checked" not in text


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"T0": "1; exit(0)"}, "T0 should be a number"),
        ({"T0": float("nan")}, "T0 should be a number"),
        ({"T0": None}, "T0 should be a number"),
        ({"T0": -1}, "T0 should be 0 or more"),
        ({"depth": 2.5}, "depth should be a whole number"),
        ({"greedy": "no"}, "greedy should be true or false"),
        ({"TO": 5}, "did you mean 'T0'"),
    ],
)
def test_a_bad_value_in_best_json_is_refused(folder, params, cause):
    with pytest.raises(InputError, match=f"best.json: params: .*{cause}"):
        tuner.apply(improved(folder, **params))


def test_a_study_without_a_source_points_to_export(tmp_path):
    simulate(Simulated(noise_only, count=1), runs=1, out=tmp_path)
    with pytest.raises(InputError, match=r"no source file.*export"):
        tuner.apply(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# 温度\r\n[PARAMS]\r\nT0 = {Default=@,low=1}   # mine\r\n",
        "[params.T0]  # hot\n  default   = @ # was 80\n\n[params.other]\ndefault = 100",
        "params.T0.default = @\nruns = 100\nparams.T0.low = 1\n",
        "[params.depth]\ndefault = 3\n[command]\nrun = 'a'\n[params.T0]\ndefault = @\n",
    ],
)
def test_the_study_file_keeps_its_layout(folder, text):
    write("study.toml", text.replace("@", "100"))
    tuner.apply(folder)
    assert read("study.toml") == text.replace("@", "250.5")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (STUDY.replace("100", "100, high = 200"), "not between low and high"),
        (STUDY.replace("main.cpp", "new.cpp"), "now the study of new.cpp"),
        ("[params]", "no entry to update for T0"),
        ("[params", "not valid TOML"),
    ],
)
def test_a_study_file_that_does_not_fit_is_left_with_a_note(folder, text, note):
    write("study.toml", text)
    assert note in tuner.apply(folder).summary()
    assert (read("study.toml"), read("main.cpp")) == (text, filled(CODE, T0="250.5"))


def test_a_mix_is_written_whole_with_its_implied_weight(tmp_path):
    code = 'double swap = param("mix_swap", <<mix_swap=0.25>>);\n'
    folder = make_study(tmp_path, {"main.cpp": code}, params={"mix_swap": 1, "mix_last": 3})
    write(tmp_path / "study.toml", "[mix]\nswap = 1  # cheap\nlast = 3\n")
    result = tuner.apply(improved(folder, mix_swap=0.6, mix_last=0.4))
    assert read(tmp_path / "main.cpp") == filled(code, mix_swap="0.6")
    assert read(tmp_path / "study.toml") == "[mix]\nswap = 0.6  # cheap\nlast = 0.4\n"
    assert "no literal" not in result.summary()

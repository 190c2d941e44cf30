"""A job on a source, from its study file to its verdict."""

import tuner


def test_the_validation_and_only_it_runs_programs_with_literals(solver, tmp_path):
    text = """
        size = 2.0  # tune 1..8
        is_submitted = not any("tuned" in name for name in list(globals()))
        print("Score =", 100 - (size - 5) ** 2 + 1000 * is_submitted)
    """
    solver.write("main.py", text)
    study = f"""
        source = "main.py"
        instances = ["in/*.txt"]
        [command]
        run = "{solver.python} main.py"
        direction = "maximize"
    """
    path = solver.write("study.toml", study)
    result = tuner.tune(path, runs=24, jobs=1, in_process=True, out=tmp_path / "report")
    runs = result.runs
    assert set(runs.phase[runs.score > 1000]) == {"check"}
    assert 1091 in set(runs.score[runs.phase == "check"])
    assert runs.score[runs.phase == "check"].min() > 1000

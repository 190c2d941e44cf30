"""What many slots change in a study, and what they must not. The solver is simulated."""

import pytest

from tests.simulated import InlinePool, Simulated, annealer, simulate, simulated_study
from tuner.api.running import tune_study


class WithSizes(Simulated):
    def features(self, instance):
        return {"N": 20.0 + int(instance.removeprefix("case"))}


def hotter_when_larger(params, instance, rng):
    return annealer({**params, "T0": params["T0"] * 60 / (20 + instance)}, instance, rng)


def runs_of(result):
    return {
        (trial.key, slot): (run.case, run.outcome.score)
        for trial in result.store.trials
        for slot, run in trial.runs.items()
    }


@pytest.mark.parametrize("solver", [Simulated(), WithSizes(hotter_when_larger)])
def test_the_check_fills_slots_beside_the_pilot_and_changes_no_run(solver):
    made_early = []

    def note(progress):
        if progress.phase == "pilot":
            made_early.append(progress.runs)

    wide = simulate(solver, runs=200, batch=16, jobs=64, on_progress=note)
    assert made_early[0] == 1 + 7 + 10  # the defaults, a scan, and two thirds of 16 pairs
    assert runs_of(wide) == runs_of(simulate(solver, runs=200, batch=16, jobs=1))


@pytest.mark.parametrize(("given", "stored"), [(None, 80), (4, 4)])
def test_the_batch_grows_as_slots_join_unless_it_is_given(tmp_path, given, stored):
    class Growing(InlinePool):
        def submit(self, task):
            self.jobs = 40
            return super().submit(task)

    study = simulated_study(runs=12, jobs=1, batch=given, out=tmp_path)
    assert tune_study(study, new_pool=Growing).store.notes["batch"] == stored

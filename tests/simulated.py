"""The real session on a formula, in one process: a whole study takes a fraction of a second.

result = simulate(runs=100)                              # in memory
result = simulate(runs=200, store=result.store)          # resumed
result = simulate(Simulated(noise_only), runs=100, out=folder)  # with the journal and the files
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
from threadpoolctl import ThreadpoolController

from solvers.parameters.schedule import temperature
from tuner.api.running import identity_and_notes, tune_study
from tuner.config.options import default_batch
from tuner.config.study_file import StudyFile
from tuner.config.target import Study
from tuner.core.inspection import Inspection
from tuner.core.parameters import MIX_ROLE, Parameter
from tuner.core.runs import OK, Outcome
from tuner.execution.runner import Limit, Runner
from tuner.jobs.tune.answer import TuneResult
from tuner.jobs.tune.plan import run_session
from tuner.space.warm_start import START
from tuner.storage.store import Store

SCHEDULE = [
    Parameter("T0", 1.0, role="T0"),
    Parameter("paramA", 1.0, role="paramA"),
    Parameter("paramB", 4.0, role="paramB"),
    Parameter("mix_flip", 0.5, low=0.0, high=1.0, role=MIX_ROLE, phase="mix_"),
    Parameter("mix_swap", 0.5, low=0.0, high=1.0, role=MIX_ROLE, phase="mix_"),
]
ONE_KNOB = [Parameter("x", 0.2, low=0.0, high=1.0)]
_THREADS = ThreadpoolController()


def annealer(params, instance, rng):
    """For SCHEDULE: a cold plateau, a dip at ten times the default T0, and a hot cliff."""
    middle = temperature(0.5, params["T0"], params["paramA"], params["paramB"])
    heat = math.log(max(middle, 1e-300) / temperature(0.5, 10.0, 1.0, 4.0))
    excess = 0.1 * (1 - math.exp(-(heat**2) / 2)) + 0.5 * math.tanh(max(heat, 0) / 3) ** 2
    excess += 0.05 * (params["mix_flip"] - 0.8) ** 2
    return 1000 * (1 + instance % 7) * (1 + excess) * math.exp(0.01 * rng.normal())


def bowl(params, instance, rng):
    """For ONE_KNOB: the best x is 0.7, which gains 20% over the default."""
    return 100 * (1 + instance % 7) * (1 + (params["x"] - 0.7) ** 2) * math.exp(0.01 * rng.normal())


def noise_only(params, instance, rng):
    return 100 * (1 + instance % 7) * math.exp(0.05 * rng.normal())


@dataclass
class Simulated:
    """An objective. `formula(params, instance number, rng)` gives a score, or None for a crash.

    As in an annealer, any change of parameters gives other random numbers.
    """

    formula: Callable = annealer
    count: int = 200
    direction: str = "minimize"
    obeys_seed: bool | None = True  # None makes the session find out, as for a command
    reads_seed: bool = True
    seconds: float = 0.05  # as reported: no time passes
    time_limit: float | None = None
    version: str = ""
    calls: int = 0

    @property
    def instances(self):
        return [f"case{number}" for number in range(self.count)]

    def run(self, task):
        self.calls += 1
        instance = int(task.case.instance.removeprefix("case"))
        entropy = [instance, task.case.seed * self.reads_seed]
        entropy.append(int.from_bytes(repr(sorted(task.params.items())).encode()))
        score = self.formula(task.params, instance, np.random.default_rng(entropy))
        if score is None:
            return Outcome("crash", seconds=self.seconds, reason="the formula gave no score")
        return Outcome(OK, float(score), self.seconds)

    def prepare(self, defaults):
        return []

    def inspect(self, parameters):
        return Inspection()

    def identity(self):
        return {"solver": self.version, "instances": self.count}

    def features(self, instance):
        return {}

    def replay(self, task):
        return f"simulate {task.case.instance} {task.case.seed}"

    def draw(self, instance, solution):
        return None

    def warm_up(self):
        pass

    def close(self):
        pass


class InlinePool:
    """Makes each run as it is submitted."""

    def __init__(self, objective, jobs=1):
        self.objective, self.jobs = objective, jobs

    def submit(self, task):
        future = Future()
        future.set_result(self.objective.run(task))
        return future

    def close(self):
        pass


def simulated_study(solver=None, parameters=SCHEDULE, **options):
    return Study("simulated", solver or Simulated(), list(parameters), StudyFile(**options))


def simulated_runner(study, store=None, on_progress=None):
    """Return a runner on a store in memory: a new one, or an earlier result's."""
    options = study.options
    jobs = options.jobs or 1
    if store is None:
        store = Store()
        identity, notes = identity_and_notes(study)
        store.begin(study.name, study.objective.direction, {"identity": identity, **notes})
    store.note("batch", options.batch or default_batch(jobs))
    limit = Limit(options.runs or math.inf, time.monotonic() + (options.budget or math.inf))
    return Runner(study.objective, InlinePool(study.objective, jobs), store, limit, on_progress)


def simulate(
    solver=None,
    parameters=SCHEDULE,
    *,
    store=None,
    earlier=None,
    on_progress=None,
    on_message=None,
    **options,
):
    """Tune with `tune`'s options. A KeyboardInterrupt from the formula or a callback is Ctrl-C."""
    study = simulated_study(solver, parameters, **options)
    if study.options.out:
        return tune_study(study, on_progress, on_message, InlinePool)
    runner = simulated_runner(study, store, on_progress)
    if earlier:  # a result to start from
        runner.store.note(START, earlier.head_start())
    interrupted = False
    try:
        with _THREADS.limit(limits=1):
            run_session(runner, study.parameters, study.options)
    except KeyboardInterrupt:
        interrupted = True
    return TuneResult(runner.store, study.folder, interrupted)

"""What every stage works with, and the one way in which a job resumes.

A resumed job runs its plan again from the start. Each stage finds its runs in the store and does
not repeat them, and each choice that depends on the moment is made once (`Store.decide`).
"""

from collections.abc import Callable, Collection

from tuner.config.options import default_batch
from tuner.core.budget import Budget
from tuner.core.questions import Ask
from tuner.execution.runner import Runner
from tuner.objectives.protocol import Objective
from tuner.stages.doubtful_scores import DoubtfulScores, ScoreIsRealError
from tuner.storage.records import Key
from tuner.storage.store import Store

_BATCH = Key("batch", int)
_STOP = Key("stop", int)


class Context:
    """One job on one study.

    Parameters
    ----------
    batch
        The user's `--batch`, if there is one.
    say
        Shows a sentence to the user.
    ask
        Puts a question to the user, if there is one to ask.
    own_values
        As in `ObjectiveInfo`.
    until_clear
        Whether the budget is only a cap, and the job ends when its answer is clear.

    Attributes
    ----------
    job
        A name for this job. A job with the same `--runs` as a stopped one has the same name, so it
        keeps that job's plan and ends as that job would have.
    """

    def __init__(
        self,
        objective: Objective,
        store: Store,
        runner: Runner,
        batch: int | None,
        say: Callable[[str], None],
        ask: Ask,
        own_values: Collection[str],
        until_clear: bool = False,
    ) -> None:
        self.objective, self.store, self.runner, self.say = objective, store, runner, say
        self._batch, self.own_values = batch, own_values
        self.ask, self.until_clear = ask, until_clear
        self.marks = DoubtfulScores(store, ask)
        runner.after_run = self.marks.see
        self.job = f"timed from trial {len(store.all_trials)}"
        if runner.budget.counts_runs:
            self.job = f"{runner.budget.runs} runs"
        if until_clear:
            self.job = f"at most {self.job}"

    def carry_out(self, plan: Callable[["Context"], None]) -> None:
        """Run a plan to its end. It resumes if failed runs turn out to have been good."""
        while True:
            try:
                self.runner.drain()
                plan(self)
            except ScoreIsRealError as found:
                self.say(str(found))
            else:
                self.store.finish_all()
                return

    def batch_size(self) -> int:
        """Return how many runs may be proposed before their results are known.

        Unless the user has set it, it grows with the number of workers, and never shrinks.
        """
        usual = max(self.store.get(_BATCH) or 0, default_batch(self.runner.jobs))
        self.store.set(_BATCH, self._batch or usual)
        return self._batch or usual

    def stop_at(self, step: str, compute: Callable[[], Budget]) -> Budget:
        """Return where a step of this job stops. A number of runs is decided only once."""
        if not self.runner.budget.counts_runs:
            return compute()
        return Budget(self.store.decide(_STOP.at(self.job, step), lambda: int(compute().runs)))

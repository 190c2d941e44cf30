"""The validation of `tune`: to the end of the budget, or until its answer is clear."""

from tuner.core.cases import Cases
from tuner.jobs.tune.judging import judge_round
from tuner.stages.context import Context
from tuner.stages.interruption import CheckNowError, offering_to_check
from tuner.stages.validate import FEWEST_CASES, Validation, end_validation, validate

_FIRST_EARLY_LOOK = 10  # cases; each further one has twice as many
_LAST_EARLY_LOOK = 0.75  # of the cases that the job has room for
CASES_OF_A_QUICK_CHECK = 20


def check(ctx: Context, validation: Validation, cases: Cases, quick: bool) -> bool:
    """Run a validation. Returns whether the job may use the runs that it leaves.

    Parameters
    ----------
    quick
        Whether the user has asked for an answer now.
    """

    def question() -> str | None:
        done = validation.complete_cases()
        if quick or len(done) < FEWEST_CASES:
            return None
        return f"End the check now, and judge by the {len(done)} cases so far?"

    try:
        with offering_to_check(ctx, question):
            if quick:
                validate(ctx, validation, cases, size=CASES_OF_A_QUICK_CHECK)
            elif ctx.until_clear:
                _until_clear(ctx, validation, cases)
            else:
                validate(ctx, validation, cases)
    except CheckNowError:
        ctx.runner.drain()
        end_validation(ctx, validation, cases)
        return False
    return not (quick or ctx.until_clear)


def _until_clear(ctx: Context, validation: Validation, cases: Cases) -> None:
    """A group-sequential test. The sizes of its looks do not depend on where it was stopped."""
    arms = validation.plan.arms
    runs = ctx.runner.affordable() + sum(len(validation.runs(arm)) for arm in arms)
    room, size = min(runs // len(arms), cases.most_validation_cases), _FIRST_EARLY_LOOK
    while not judge_round(validation).judgement.is_clear:
        if size > _LAST_EARLY_LOOK * room:
            validate(ctx, validation, cases)
            return
        if size > max(validation.looks, default=0):
            validate(ctx, validation, cases, size=size, early=True)
        size *= 2

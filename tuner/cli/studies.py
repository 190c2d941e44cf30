"""Commands on studies."""

from typer import Exit

import tuner
from tuner.cli import arguments as arg


def tune(
    target: arg.Target,
    instances: arg.Instances = None,
    run_time: arg.RunTime = None,
    iterations: arg.Iterations = None,
    budget: arg.Budget = None,
    runs: arg.Runs = None,
    jobs: arg.Jobs = None,
    batch: arg.Batch = None,
    seed: arg.Seed = None,
    sampler: arg.Sampler = None,
    objective: arg.ObjectiveName = None,
    end_mix: arg.EndMix = None,
    settings: arg.Settings = None,
    params: arg.Params = None,
    out: arg.Out = None,
) -> None:
    """Search a solver's parameters, and check the winner."""
    from tuner.cli.progress import Bar

    with Bar("preparing (the first use compiles)") as bar:
        result = tuner.tune(
            target,
            instances or (),
            run_time=run_time,
            iterations=iterations,
            budget=budget,
            runs=runs,
            jobs=jobs,
            batch=batch,
            seed=seed,
            sampler=sampler,
            objective=objective,
            end_mix=end_mix,
            set=arg.parse_settings(settings),
            params=params,
            out=out,
            on_progress=lambda progress: bar.update(progress.fraction, str(progress)),
            on_message=bar.say,
        )
    print(result.summary())
    if result.interrupted:
        raise Exit(arg.INTERRUPTED)


def report(folder: arg.StudyFolder) -> None:
    """Write a study's report anew, even while it runs."""
    print(tuner.report(folder).summary())

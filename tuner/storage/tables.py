"""The store as tidy tables. docs/output.md describes the columns."""

import numpy as np
import pandas as pd

from tuner.storage.store import Store

RUN_COLUMNS = ("trial", "instance", "seed", "phase", "status", "score", "seconds")
FAILURE_COLUMNS = ("reason", "stderr", "replay")
TRIAL_COLUMNS = ("trial", "phase", "runs", "failed", "mean_score", "mean_seconds", "gain")


def _with_parameters(table: pd.DataFrame, store: Store) -> pd.DataFrame:
    """Add a column for each parameter; `param_` goes before a name that the table already uses."""
    names = [parameter["name"] for parameter in store.notes["parameters"]]
    values = pd.DataFrame([trial.params for trial in store.trials], columns=names)
    taken = {*RUN_COLUMNS, *FAILURE_COLUMNS, *TRIAL_COLUMNS}
    values = values.rename(columns={name: f"param_{name}" for name in names if name in taken})
    return table.join(values, on="trial")


def runs_table(store: Store) -> pd.DataFrame:
    runs = [(trial, *run) for trial in store.trials for run in trial.ordered_runs()]
    table = pd.DataFrame(
        [(t.number, *case, t.phase, o.status, o.score, round(o.seconds, 6)) for t, case, o in runs],
        columns=list(RUN_COLUMNS),
    ).astype({"trial": int, "seed": int, "score": float, "seconds": float})
    failures = {name: [getattr(o, name) or None for *_, o in runs] for name in FAILURE_COLUMNS}
    return _with_parameters(table, store).join(pd.DataFrame(failures, dtype="str"))


def gain_over_block(runs: pd.DataFrame, direction: str) -> "pd.Series[float]":
    """Return each run's gain over the median of the runs on its instance and seed.

    It is in percent, or in the score's units where scores reach zero or change sign.
    """
    median = runs.groupby(["instance", "seed"])["score"].transform("median")
    gain = (runs["score"] - median) * (1 if direction == "maximize" else -1)
    one_sign = runs["score"].min() > 0 or runs["score"].max() < 0
    return 100 * gain / np.abs(median) if one_sign else gain


def trials_table(store: Store, runs: pd.DataFrame) -> pd.DataFrame:
    table = (
        runs[list(RUN_COLUMNS)]
        .assign(failed=runs["status"] != "ok", gain=gain_over_block(runs, store.notes["direction"]))
        .groupby("trial", as_index=False)
        .agg(
            phase=("phase", "first"),
            runs=("status", "size"),
            failed=("failed", "sum"),
            mean_score=("score", "mean"),
            mean_seconds=("seconds", "mean"),
            gain=("gain", "mean"),
        )
    )
    return _with_parameters(table, store)

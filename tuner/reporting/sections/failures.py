"""The runs that failed: one example of each kind."""

import re
from collections import defaultdict

from tuner.core.runs import Run
from tuner.reporting.html.frame import Code, Group, Section
from tuner.reporting.text import counted, without_home
from tuner.storage.store import Store

_MOST_KINDS = 20
_LONGEST_REASON, _LONGEST_STDERR = 300, 3000


def section(store: Store) -> Section:
    kinds: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for trial in store.trials:
        for run in trial.ordered_runs():
            if not run.outcome.ok:
                # Reasons that differ only in a long or fractional number are of one kind.
                reason = re.sub(r"\d[\d.]{3,}", "", run.outcome.reason)
                kinds[run.outcome.status, reason].append(run)
    commonest = sorted(kinds.values(), key=len, reverse=True)
    text = (
        f"{sum(map(len, commonest)):,} of {counted(store.run_count, 'run')} failed. "
        f"Here is one example of each {'kind' if len(kinds) <= _MOST_KINDS else 'commoner kind'}; "
        "runs.csv has them all."
    )
    return Section("failures", "Failures", text, list(map(_example, commonest[:_MOST_KINDS])))


def _example(runs: list[Run]) -> Group:
    case, outcome = runs[0]
    reason, stderr = without_home(outcome.reason), without_home(outcome.stderr).strip("\n")
    if len(reason) > _LONGEST_REASON:
        reason = reason[:_LONGEST_REASON] + "…"
    if len(stderr) > _LONGEST_STDERR:
        stderr = "…" + stderr[-_LONGEST_STDERR:]
    return Group(
        f"{outcome.status}, {counted(len(runs), 'run')}{': ' if reason else ''}{reason}",
        [
            Code("First seen on", f"{case.instance}, seed {case.seed}", copy=False),
            Code("The end of its stderr", stderr, copy=False),
            Code("To repeat it", without_home(outcome.replay)),
        ],
        folded=True,
    )

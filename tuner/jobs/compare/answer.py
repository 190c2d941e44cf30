"""A comparison's answer and tables, derived from its store alone."""

import math
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from tuner.comparing.final import Final
from tuner.core.parameters import defaults_of
from tuner.core.runs import Params, Run
from tuner.jobs.compare.strategies import STRATEGIES, TAG, Strategy, prefix_of, untagged
from tuner.reporting.compare import text as wording
from tuner.reporting.compare.failure_reasons import trouble_of
from tuner.stats.ranking import TIED, WORSE, Ranking
from tuner.stats.verdict import UNCHECKED
from tuner.storage.store import Store
from tuner.storage.tables import runs_table, trials_table


class CompareResult:
    """`comparison` ranks the strategies. `params` are those of the `leader`, as tuned."""

    def __init__(self, store: Store, folder: Path, interrupted: bool = False) -> None:
        self.store, self.folder, self.interrupted = store, folder, interrupted
        self.name: str = store.notes["name"]
        strategies = [Strategy.from_json(item) for item in store.notes["identity"][STRATEGIES]]
        self.strategies = {strategy.name: strategy for strategy in strategies}
        # Until a later final is over, the last one that is remains the answer.
        finals = list(Final.all(store))
        final = next((f for f in reversed(finals) if f.finished), finals[-1] if finals else None)
        self.final_runs = final.runs() if final else {}
        self.tuned = {name: untagged(p) for name, p in (final.entrants if final else {}).items()}
        self.ranking = Ranking(self.final_runs, store.notes, bool(final and final.finished))
        self.standings = self.ranking.standings(list(self.strategies))
        self.advice = list(self.ranking.advice(strategies))
        self.leader = self.ranking.leader if self.ranking.judged else None
        self.tied = [standing.name for standing in self.standings if standing.verdict == TIED]
        self.verdict = UNCHECKED if not self.leader else "tied" if self.tied else "clear"

    @property
    def params(self) -> Params:
        """Before there is a leader, the first strategy's defaults."""
        first = next(iter(self.strategies.values()))
        return self.tuned[self.leader] if self.leader else defaults_of(first.parameters)

    @cached_property
    def tuning_runs(self) -> dict[str, list[Run]]:
        return {
            name: [run for t in self.store.under(prefix_of(number)) for run in t.ordered_runs()]
            for number, name in enumerate(self.strategies)
        }

    @cached_property
    def troubles(self) -> dict[str, str]:
        """A sentence for each strategy that fails or gets nowhere."""
        found = {
            one.name: trouble_of(
                self.strategies[one.name],
                self.tuning_runs[one.name],
                self.final_runs.get(one.name, []),
                one.verdict == WORSE,
            )
            for one in self.standings
        }
        return {name: text for name, text in found.items() if text}

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """The contents of comparison.csv."""
        rows = []
        for one in self.standings:
            outcomes = [outcome for _, outcome in self.final_runs.get(one.name, [])]
            scores = [outcome.score for outcome in outcomes if outcome.score is not None]
            seconds = [outcome.seconds for outcome in outcomes]
            rows.append(
                {
                    "strategy": one.name,
                    **{end: getattr(one.gain, end, math.nan) for end in ("mean", "low", "high")},
                    "verdict": one.verdict,
                    "unit": self.ranking.unit,
                    "mean_score": fmean(scores) if scores else math.nan,
                    "mean_seconds": round(fmean(seconds), 6) if seconds else math.nan,
                    "runs": len(outcomes),
                    "failed": len(outcomes) - len(scores),
                    "tuning_runs": len(self.tuning_runs[one.name]),
                    "moves": "+".join(self.strategies[one.name].moves) or None,
                    "note": self.troubles.get(one.name),
                }
            )
        return pd.DataFrame(rows).astype(dict.fromkeys(("unit", "moves", "note"), "str"))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The contents of runs.csv."""
        return _with_strategy(runs_table(self.store), after="seconds")

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The contents of trials.csv."""
        return _with_strategy(trials_table(self.store, self.runs), after="gain")

    @cached_property
    def warnings(self) -> list[str]:
        return [*self.store.notes.get("warnings", []), *wording.cautions(self)]

    def best(self) -> dict[str, Any]:
        """Return the contents of best.json."""
        return {
            "params": self.params,
            "strategy": self.leader,
            "verdict": self.verdict,
            "explanation": " ".join([wording.answer(self), wording.conditions(self)]),
            "tied": self.tied,
            "strategies": self.tuned,
            "moves": {advice.move: advice.action for advice in self.advice},
            "runs": self.store.run_count,
            "warnings": self.warnings,
        }

    def summary(self) -> str:
        return wording.summary(self)

    __str__ = summary


def _with_strategy(table: pd.DataFrame, after: str) -> pd.DataFrame:
    table = table.rename(columns={"strategy": "param_strategy"})
    table.insert(list(table.columns).index(after) + 1, "strategy", table.pop(TAG))
    return table

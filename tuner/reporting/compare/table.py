"""The table that ranks the strategies."""

import math

import pandas as pd

from tuner.jobs.compare.answer import CompareAnswer
from tuner.reporting.compare.failure_reasons import failure_reason
from tuner.stats.ranking import Place


def ranking_table(result: CompareAnswer) -> pd.DataFrame:
    """Return the contents of comparison.csv."""
    final, tuning, rows = result.final_runs, result.tuning_runs, []
    for one in result.standings:
        strategy = result.strategies[one.name]
        own, before = final[final["arm"] == one.name], tuning[tuning["arm"] == one.name]
        note = failure_reason(strategy, before, own, one.verdict is Place.WORSE)
        if one.name in result.ranking.too_slow:
            note = (
                f"Takes too long: {own['seconds'].mean():.3g} s for a run of {result.info.length}."
            )
        rows.append(
            {
                "strategy": one.name,
                **{end: getattr(one.gain, end, math.nan) for end in ("mean", "low", "high")},
                "verdict": one.verdict.value,
                "unit": result.ranking.unit,
                "mean_score": own["score"].mean(),
                "mean_seconds": round(own["seconds"].mean(), 6),
                "runs": len(own),
                "failed": int(own["score"].isna().sum()),
                "tuning_runs": len(before),
                "moves": "+".join(strategy.moves) or None,
                "note": note or None,
            }
        )
    return pd.DataFrame(rows).astype(dict.fromkeys(("unit", "moves", "note"), "str"))


def failure_reasons(table: pd.DataFrame) -> dict[str, str]:
    """Return the sentence of each strategy that does not work."""
    noted = table.dropna(subset="note")
    return dict(zip(noted["strategy"], noted["note"], strict=True))

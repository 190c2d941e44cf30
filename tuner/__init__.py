"""Tuning annealers. Names load on first use, so that `--help` and workers start quickly."""

from typing import TYPE_CHECKING

from solvers.common.lazy import lazy_names

if TYPE_CHECKING:
    from tuner.api.checking import check as check
    from tuner.api.comparing import compare as compare
    from tuner.api.running import report as report
    from tuner.api.running import tune as tune
    from tuner.api.sweeping import sweep as sweep
    from tuner.jobs.compare.answer import CompareResult as CompareResult
    from tuner.jobs.sweep.answer import SweepResult as SweepResult
    from tuner.jobs.tune.answer import TuneResult as TuneResult
    from tuner.reporting.export.formats import export as export
    from tuner.scaffold.api import init as init
    from tuner.search.sampler import BlockSampler as BlockSampler

_HOMES = {
    "BlockSampler": "search.sampler",
    "CompareResult": "jobs.compare.answer",
    "SweepResult": "jobs.sweep.answer",
    "TuneResult": "jobs.tune.answer",
    "check": "api.checking",
    "compare": "api.comparing",
    "export": "reporting.export.formats",
    "init": "scaffold.api",
    "report": "api.running",
    "sweep": "api.sweeping",
    "tune": "api.running",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)

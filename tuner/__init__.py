"""Tuning annealers. Names load on first use, so that `--help` and workers start quickly."""

from typing import TYPE_CHECKING

from solvers.lazy import lazy_names

if TYPE_CHECKING:
    from tuner.api import report as report
    from tuner.api import tune as tune
    from tuner.checking import check as check
    from tuner.comparing.api import compare as compare
    from tuner.comparing.result import CompareResult as CompareResult
    from tuner.exporting.api import export as export
    from tuner.result import TuneResult as TuneResult
    from tuner.scaffold.api import init as init
    from tuner.search.sampler import BlockSampler as BlockSampler
    from tuner.sweeping.api import sweep as sweep
    from tuner.sweeping.result import SweepResult as SweepResult

_HOMES = {
    "BlockSampler": "search.sampler",
    "CompareResult": "comparing.result",
    "SweepResult": "sweeping.result",
    "TuneResult": "result",
    "check": "checking",
    "compare": "comparing.api",
    "export": "exporting.api",
    "init": "scaffold.api",
    "report": "api",
    "sweep": "sweeping.api",
    "tune": "api",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)

"""The race's targets. One whose results are lacking is missed, unless a peer refused that budget.

- Averaged over the beds of a kind, ours at N = 100 and 200 runs is at least as good as every peer
  at 8N from far starts, and at 4N from near starts and on studies.
- At equal runs up to 3,200, no peer is significantly better on any bed. Each comparison has its own
  95% interval, with no allowance for their number.
- Every tuner has all its repeats.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product

from benchmarks.common import Targets
from benchmarks.race import beds
from benchmarks.race.bed import Kind
from benchmarks.race.standings import Standing, average
from benchmarks.race.tuners import BUDGETS, OURS, PEERS, TUNERS

TARGET_BUDGETS = (100, 200)
SAVINGS = {Kind.FAR: 8, Kind.NEAR: 4, Kind.STUDY: 4}
_STRETCH = 16  # the saving that is only shown
_ALL_BEDS = {Kind.FAR: beds.FAR, Kind.NEAR: beds.NEAR}


def check_targets(targets: Targets, standings: Sequence[Standing]) -> None:
    for kind in Kind:
        group = [bed for bed in standings if bed.kind is kind]
        _check_beds(targets, kind, group)
        if group:
            _check_repeats(targets, kind, group)
            _check_savings(targets, kind, group)
        for bed in group:
            _check_equal_runs(targets, bed)


def _check_beds(targets: Targets, kind: Kind, group: Sequence[Standing]) -> None:
    if kind in _ALL_BEDS:
        targets.at_least(f"{kind}: beds", len(group), len(_ALL_BEDS[kind]))
    else:
        targets.at_least(f"{kind}: halves that have a bed", len({b.confirms for b in group}), 2)


def _check_repeats(targets: Targets, kind: Kind, group: Sequence[Standing]) -> None:
    """Count them at the budgets that the savings compare."""
    for name, tuner in TUNERS.items():
        saving = 1 if name == OURS else SAVINGS[kind]
        fewest = min(len(bed.shares[name, saving * n]) for bed in group for n in TARGET_BUDGETS)
        targets.at_least(f"{kind}: repeats of {name} on every bed", fewest, tuner.repeats)


def _check_savings(targets: Targets, kind: Kind, group: Sequence[Standing]) -> None:
    for saving, budget, peer in product((SAVINGS[kind], _STRETCH), TARGET_BUDGETS, PEERS):
        entry = peer, saving * budget
        able = [bed for bed in group if entry not in bed.refused]
        lead = average(able, (OURS, budget), less=entry)
        name = f"{kind}: ours at {budget} less {peer} at {saving * budget}"
        if saving == _STRETCH:
            if lead:
                print(f"info  {name:48} {lead!s:>16}")
        elif able:
            targets.check(name, str(lead or "no results"), ">= 0", bool(lead and lead.mean >= 0))


def _check_equal_runs(targets: Targets, bed: Standing) -> None:
    entries = [entry for entry in product(PEERS, BUDGETS) if entry not in bed.refused]
    leads = {entry: average([bed], (OURS, entry[1]), less=entry) for entry in entries}
    known = {entry: lead for entry, lead in leads.items() if lead and math.isfinite(lead.margin)}
    better = [entry for entry, lead in known.items() if lead.mean + lead.margin < 0]
    figure = _listed(better) or "none"
    if len(known) < len(entries):
        figure += f"; no interval for {len(entries) - len(known)} of {len(entries)}"
    met = len(known) == len(entries) and not better
    targets.check(f"{bed.name}: peers significantly better", figure, "none", met)


def _listed(entries: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{peer} at {budget}" for peer, budget in entries)

"""From a TARGET and `--strategy` to the strategies that are compared."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from solvers.common.errors import InputError, unknown
from solvers.parameters.settings import MIX
from tuner.config.declarations import with_settings
from tuner.config.study_file import CommandEntry, StrategyEntry
from tuner.config.target import Target
from tuner.core.parameters import MIX_ROLE, Parameter
from tuner.jobs.compare.strategies import Lineup, Strategy
from tuner.objectives import Objective

MAX_STRATEGIES = 200
Wanted = str | Sequence[str]  # a name from the study file, "a,b", "a+b", or a list of moves


def load_lineup(target: Target, wanted: Sequence[Wanted] = ()) -> Lineup:
    loader, named = _Loader(target), target.settings.strategies
    if max(len(wanted), len(named)) > MAX_STRATEGIES:
        raise InputError(f"{target.source}: the limit is {MAX_STRATEGIES} strategies")
    if wanted or named:
        chosen = [loader.wanted(one) for one in wanted or list(named)]
    else:
        moves = moves_of(loader.base[1])
        left_out = [[other for other in moves if other != move] for move in moves]
        sets = [moves, *([move] for move in moves), *left_out]
        chosen = [loader.of_moves(some) for some in sets if some]
    if len({strategy.name for strategy in chosen}) == 1:
        whole = loader.whole()
        if not (chosen[0].plain and chosen[0].moves == whole.moves):
            chosen.insert(0, whole)
    strategies = list({strategy.name: strategy for strategy in chosen}.values())
    if len(strategies) < 2:
        raise InputError(
            f"{target.source}: a comparison needs two strategies. Give two moves in [mix] or "
            "MOVES, a second --strategy, or [strategies.NAME] tables."
        )
    if len({solver.direction for solver in loader.solvers}) > 1:
        raise InputError(f"{target.source}: strategies: all must have the same direction")
    if len({tuple(solver.instances) for solver in loader.solvers}) > 1:
        raise InputError(f"{target.source}: strategies: all must have the same instances")
    return Lineup(strategies, loader.solvers)


def moves_of(parameters: Sequence[Parameter]) -> list[str]:
    """Return the moves that are not turned off, in the problem's order."""
    mix = [p for p in parameters if p.role == MIX_ROLE]
    used = {p.name.removeprefix(p.phase) for p in mix if p.default or not p.fixed}
    return [move for p in mix if p.phase == MIX and (move := p.name.removeprefix(MIX)) in used]


class _Loader:
    def __init__(self, target: Target) -> None:
        self._target = target
        self.solvers: list[Objective] = []
        self._numbers: dict[str, int] = {}

    def _loaded(self, target: Target) -> tuple[int, list[Parameter]]:
        """Strategies with the same solver share it, so that it is built only once."""
        objective, parameters = target.load()
        key = target.settings.model_dump_json(include={"problem", "command"})
        if key not in self._numbers:
            self._numbers[key] = len(self.solvers)
            self.solvers.append(objective)
        return self._numbers[key], parameters

    @cached_property
    def base(self) -> tuple[int, list[Parameter]]:
        return self._loaded(self._target)

    def whole(self) -> Strategy:
        solver, parameters = self.base
        moves = tuple(moves_of(parameters))
        return Strategy("+".join(moves) or "unchanged", parameters, moves, solver=solver)

    def wanted(self, wanted: Wanted) -> Strategy:
        named = self._target.settings.strategies
        if isinstance(wanted, str):
            if wanted in named:
                return self._named(wanted, named[wanted])
            wanted = [move for move in re.split(r"[,+\s]+", wanted) if move]
        if named and len(wanted) == 1:
            has_base = self._target.settings.problem or self._target.settings.mix
            known = [*named, *(moves_of(self.base[1]) if has_base else [])]
            if wanted[0] not in known:
                raise InputError(f"--strategy: {unknown('strategy or move', wanted[0], known)}")
        return self.of_moves(wanted)

    def of_moves(self, moves: Sequence[str]) -> Strategy:
        strategy = _restricted(self.whole(), moves, "--strategy")
        return replace(strategy, name="+".join(strategy.moves))

    def _named(self, name: str, entry: StrategyEntry) -> Strategy:
        where = f"{self._target.source}: strategies.{name}"
        plain = not (entry.set or entry.params or entry.mix or entry.command or entry.problem)
        plain &= entry.end_mix is None
        try:
            solver, parameters = self.base if plain else self._loaded(self._variant(entry))
        except InputError as error:
            cause = str(error).removeprefix(f"{self._target.source}: ").replace("--set", "set")
            raise InputError(f"{where}: {cause}") from None
        strategy = Strategy(name, parameters, tuple(moves_of(parameters)), plain, solver)
        if entry.moves is None:
            return strategy
        return _restricted(strategy, entry.moves, f"{where}.moves")

    def _variant(self, entry: StrategyEntry) -> Target:
        study = self._target.settings
        problem, command = entry.problem or study.problem, study.command
        if entry.command:
            if self._target.config:
                raise InputError("command: pahcer's commands cannot be replaced; give `run`")
            changed = {key: getattr(entry.command, key) for key in entry.command.model_fields_set}
            command = (command or CommandEntry()).model_copy(update=changed)
        if problem and (command or self._target.config):
            raise InputError("a comparison is of problems or of commands, not of both")
        update = {
            "problem": problem,
            "command": command,
            "set": {**study.set, **entry.set},
            "params": {**study.params, **entry.params},
            "mix": entry.mix or study.mix,
            "end_mix": study.end_mix if entry.end_mix is None else entry.end_mix,
        }
        return replace(self._target, settings=study.model_copy(update=update))


def _restricted(strategy: Strategy, moves: Sequence[str], where: str) -> Strategy:
    if not strategy.moves:
        raise InputError(f"{where}: the study has no moves; list them in a [mix] table")
    if not moves:
        raise InputError(f"{where}: name at least one of {', '.join(strategy.moves)}")
    for move in moves:
        if move not in strategy.moves:
            off = any(p.name == MIX + str(move) for p in strategy.parameters)
            cause = f"{move} is turned off by --set or [mix]"
            raise InputError(
                f"{where}: {cause if off else unknown('move', str(move), strategy.moves)}"
            )
    unused = {MIX + move: 0.0 for move in strategy.moves if move not in moves}
    return replace(
        strategy,
        parameters=with_settings(strategy.parameters, unused, where),
        moves=tuple(move for move in strategy.moves if move in moves),
    )

"""How parameters move with the features, away from their values on a typical instance."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from solvers.parameters.formulas import LINEAR, POWER, FeatureRange, Formula, Formulas
from tuner.core.parameters import MIX_ROLE, RATE, SPLIT_ROLES, Parameter, linked_phases, shares
from tuner.core.rules import Rules
from tuner.core.runs import Params
from tuner.space import constants

Features = Mapping[str, float]
Slopes = dict[str, dict[str, float]]  # by parameter, then by feature


def form_of(parameter: Parameter) -> str:
    """Return POWER if features multiply this parameter, and LINEAR if they add to it."""
    unbounded = parameter.low is None and parameter.high is None and parameter.default > 0
    return POWER if parameter.role or parameter.log or unbounded else LINEAR


def parameter_groups(
    tuned: Sequence[Parameter], parameters: Sequence[Parameter]
) -> list[list[Parameter]]:
    """Return the groups of parameters that may follow a feature together, temperatures first."""
    # A formula could take a rate above 1, put thresholds out of order, or break a rule.
    ruled, first = Rules(parameters).names, linked_phases(parameters)
    numeric = [p for p in tuned if p.kind != "choice" and p.role not in (RATE, *SPLIT_ROLES)]
    temperatures = defaultdict(list)
    for parameter in numeric:
        if parameter.role in ("T0", "T1"):
            temperatures[first[parameter.phase]].append(parameter)
    firsts = [group[0] for group in temperatures.values()]
    # Rescaling a mix would move a weight that the user fixed, or that a rule names.
    weights = [p for p in parameters if p.role == MIX_ROLE]
    held = {p.phase for p in weights if (p.fixed and p.default) or p.name in ruled}
    alone = [p for p in numeric if p not in firsts and not (p.role == MIX_ROLE and p.phase in held)]
    bound = [group for group in temperatures.values() if any(p.name in ruled for p in group)]
    ruled |= {p.name for group in bound for p in group}
    groups = [*temperatures.values(), *([parameter] for parameter in alone)]
    return [group for group in groups if group[0].name not in ruled]


def _varies(low: float, high: float) -> bool:
    ratio = high / (low or math.inf)
    nearly_constant = 1 / constants.MIN_FEATURE_RATIO < ratio < constants.MIN_FEATURE_RATIO
    return high > low and not nearly_constant


@dataclass(frozen=True)
class FeatureModel:
    """Slopes of parameters on features.

    A feature's term is its logarithm or itself (see `FeatureRange`), and its offset is the term
    less the typical one. With shift = sum of slope * offset, a parameter on an instance is
    ``typical value * exp(shift)`` in the power form, and ``typical value + shift`` in the linear.

    Parameters
    ----------
    ranges
        The range of each feature that varies.
    typical
        The mean of each feature's term.
    slopes
        By parameter, then by feature.
    prior_slopes, prior_stds
        The slopes as they were known before the search, and any standard errors of those.
    """

    ranges: dict[str, FeatureRange] = field(default_factory=dict)
    typical: dict[str, float] = field(default_factory=dict)
    slopes: Slopes = field(default_factory=dict)
    prior_slopes: Slopes = field(default_factory=dict)
    prior_stds: Slopes = field(default_factory=dict)

    @classmethod
    def flat(cls, seen: Sequence[Features]) -> "FeatureModel":
        """Return a model without slopes, on those features that vary among the instances."""
        ranges = {}
        for name in seen[0] if seen else ():
            if not all(name in features for features in seen):
                continue
            values = [features[name] for features in seen]
            if _varies(min(values), max(values)):
                ranges[name] = FeatureRange(min(values), max(values))
        typical = {name: fmean(span.term(f[name]) for f in seen) for name, span in ranges.items()}
        return cls(ranges, typical)

    def offsets(self, features: Features) -> list[float]:
        """Return how far each feature's term is from the typical one."""
        return [
            span.term(features[name]) - self.typical[name] for name, span in self.ranges.items()
        ]

    def typical_features(self) -> dict[str, float]:
        """Return the features of the typical instance."""
        terms = self.typical.items()
        return {name: math.exp(term) if self.ranges[name].log else term for name, term in terms}

    def formulas(self, typical: Params, parameters: Sequence[Parameter]) -> Formulas:
        """Return formulas that give the values `typical` on the typical instance."""
        by_parameter = {
            p.name: self._formula(p, float(typical[p.name]))
            for p in parameters
            if self.slopes.get(p.name)
        }
        used = {name for formula in by_parameter.values() for name in formula.slopes}
        return Formulas(by_parameter, {k: v for k, v in self.ranges.items() if k in used})

    def _formula(self, parameter: Parameter, typical: float) -> Formula:
        slopes, form = self.slopes[parameter.name], form_of(parameter)
        at_typical = sum(slope * self.typical[name] for name, slope in slopes.items())
        coefficient = typical * math.exp(-at_typical) if form == POWER else typical - at_typical
        integer = parameter.kind == "int"
        low, high = parameter.low, parameter.high
        if parameter.role == MIX_ROLE:
            high = None
        # With no limit from the user, a parameter still keeps the sign of its default.
        if low is None and (parameter.default > 0 or parameter.role):
            low = 0.0
        if integer and form == POWER:
            low = max(low or 0, 1)
        return Formula(form, float(f"{coefficient:.5g}"), slopes, low, high, integer)

    def on_instance(
        self, typical: Params, features: Features, parameters: Sequence[Parameter]
    ) -> Params:
        """Convert the parameters of the typical instance for one with these features."""
        return tidied(self.formulas(typical, parameters), typical, features, parameters)

    def on_typical(
        self, params: Params, features: Features, parameters: Sequence[Parameter]
    ) -> Params:
        """Undo `on_instance`, for parameters that ran on an instance with these features."""
        reverse = {k: {f: -s for f, s in slopes.items()} for k, slopes in self.slopes.items()}
        formulas = replace(self, slopes=reverse).formulas(params, parameters).by_parameter
        free = {k: replace(f, low=None, high=None, integer=False) for k, f in formulas.items()}
        return Formulas(free, self.ranges).apply(params, features)


def tidied(
    formulas: Formulas, base: Params, features: Features, parameters: Sequence[Parameter]
) -> Params:
    """Apply formulas, and round their values as any other run's are."""
    params = formulas.apply(base, features)
    for parameter in parameters:
        if parameter.name in formulas.by_parameter and parameter.role != MIX_ROLE:
            params[parameter.name] = parameter.tidy(params[parameter.name])
    for names in formulas.mixes(params):
        params.update(shares({name: params[name] for name in names}))
    return params

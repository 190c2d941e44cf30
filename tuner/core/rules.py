"""Which combinations of values may run: the constraints, and the conditions of `when`."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

from tuner.core.expressions import parsed
from tuner.core.parameters import Parameter
from tuner.core.runs import Params


class Rules:
    """The constraints and conditions that some parameters carry.

    Conditions that depend on each other in a circle raise `graphlib.CycleError`.

    Attributes
    ----------
    names
        The parameters that have a condition, or that a condition or a constraint names.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self._constraints = list(dict.fromkeys(text for p in parameters for text in p.constraints))
        conditional = {p.name: p for p in parameters if p.when}
        needs = {p.name: parsed(p.when).names for p in parameters if p.when}
        order = list(TopologicalSorter(needs).static_order())
        self._conditional = [conditional[name] for name in order if name in conditional]
        self.names = {*order, *(p.name for p in parameters if p.constraints)}

    def broken(self, params: Params) -> list[str]:
        """Return the constraints that these values violate."""
        return [text for text in self._constraints if not parsed(text).holds(params)]

    def inactive(self, params: Params) -> Params:
        """Return the default of each parameter whose condition is false.

        A condition sees the default of a parameter that is itself inactive.
        """
        found: Params = {}
        for parameter in self._conditional:
            if not parsed(str(parameter.when)).holds(params | found):
                found[parameter.name] = parameter.default
        return found

    def allow(self, params: Params) -> bool:
        """Return whether these values may run as they are."""
        return params | self.inactive(params) == params and not self.broken(params)

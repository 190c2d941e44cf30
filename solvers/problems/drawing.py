"""A solution's picture as plain data, so that problems need no plotting library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Layer:
    """One series. NaN in `x` and `y` lifts the pen between lines; `guides` are dashed lines."""

    kind: Literal["lines", "points", "bars", "guides"]
    x: Sequence[float]
    y: Sequence[float]
    name: str = ""


@dataclass(frozen=True)
class Drawing:
    """Layers over shared axes. Without axis titles it is a map: equal scales and no axes."""

    caption: str
    layers: Sequence[Layer]
    x_title: str = ""
    y_title: str = ""

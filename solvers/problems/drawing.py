"""A solution's picture as plain data, so that problems need no plotting library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Layer:
    """One series of a drawing.

    Parameters
    ----------
    kind : {"lines", "points", "bars", "guides"}
        Guides are dashed lines.
    x, y : sequence of float
        Coordinates, of equal length. NaN in both separates one line from the next.
    name : str
        The name in the legend.
    """

    kind: Literal["lines", "points", "bars", "guides"]
    x: Sequence[float]
    y: Sequence[float]
    name: str = ""


@dataclass(frozen=True)
class Drawing:
    """A picture of a solution, for the report.

    Parameters
    ----------
    caption : str
    layers : sequence of Layer
        They share the axes.
    x_title, y_title : str
        Without them the picture is a map, with equal scales and no axes.
    """

    caption: str
    layers: Sequence[Layer]
    x_title: str = ""
    y_title: str = ""

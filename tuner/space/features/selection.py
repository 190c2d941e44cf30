"""Forward selection of the columns of a regression."""

from collections.abc import Callable, Sequence

from tuner.search.axes import Array


def forward_selection(
    margins: Callable[[list[int]], Array], limit: int, start: Sequence[int] = ()
) -> list[int]:
    """Add the most significant column, for as long as one is significant.

    Parameters
    ----------
    margins
        Given the chosen columns, returns for every column the z-score that it would have beside
        them, less the z-score that it needs. A chosen column's margin must be negative.
    limit
        No column is added once there are this many.
    start
        Columns that are chosen in any case.

    Returns
    -------
    list of int
        The columns, in the order in which they were chosen.
    """
    chosen = list(start)
    while len(chosen) < limit:
        margin = margins(chosen)
        if margin.max() <= 0:
            break
        chosen.append(int(margin.argmax()))
    return chosen

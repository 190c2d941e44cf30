"""Running a study on a Dask cluster whose machines share no disk.

On the user's machine, the `pool` follows the scheduler and its `dispatcher` gives runs to each
`remote_worker`. A `bundle` carries the study's files. In each Dask worker, the `worker_service`
starts one `study_process`, which builds the solver and runs it in a `LocalPool`.

Importing this package does not import Dask.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from solvers.common.errors import InputError

if TYPE_CHECKING:
    from tuner.config.target import Study
    from tuner.execution.dask.pool import ClusterPool


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise InputError('--scheduler needs Dask: pip install ".[dask]" in our checkout')


@contextmanager
def connected(study: "Study", say: Callable[[str], None]) -> Iterator["ClusterPool"]:
    """Send a prepared study to its scheduler's workers, and yield them once they have built it."""
    from tuner.core.parameters import defaults_of
    from tuner.execution.dask.bundle import SHIP_ADVICE, Bundle
    from tuner.execution.dask.pool import ClusterPool
    from tuner.stages.probe import DefaultsFailError

    address, extra = str(study.options.scheduler), list(map(Path, study.options.ship))
    with closing(Bundle(study.objective, defaults_of(study.parameters), extra)) as bundle:
        say(f"Each worker gets {bundle}.")
        with closing(ClusterPool(address, bundle, say)) as pool:
            say(f"The cluster makes {pool.jobs:,} run{'s' * (pool.jobs > 1)} at once.")
            try:
                yield pool
            except DefaultsFailError as error:
                raise DefaultsFailError(f"{error}\n{SHIP_ADVICE}") from None

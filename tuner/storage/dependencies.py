"""The stored digests of the files and variables that a study's solver was seen to read.

They are no part of the study's identity, because most are known only after a run.
"""

from collections.abc import Callable, Iterable

from solvers.common.errors import InputError
from tuner.storage.records import Key
from tuner.storage.store import Store

_DEPENDENCY = Key("dependency", str)


def changed_dependencies(store: Store, digest: Callable[[str], str]) -> list[str]:
    """Return the names of the stored dependencies whose present digest is another."""
    return [name for name, before in store.get_all(_DEPENDENCY).items() if digest(name) != before]


def record_dependencies(store: Store, names: Iterable[str], digest: Callable[[str], str]) -> None:
    """Store the dependencies that are new. Raises InputError if a stored one has changed."""
    for name in names:
        key, now = _DEPENDENCY.at(name), digest(name)
        if store.get(key) not in (None, now):
            raise InputError(
                f"{name} changed during the study, which has stopped to avoid mixing two versions. "
                "Undo the change to resume it, or run again to start a new one."
            )
        store.set(key, now)

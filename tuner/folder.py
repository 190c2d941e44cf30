"""The output folder: one writer at a time, no foreign file harmed, no old study lost."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from solvers.errors import file_error
from tuner.store import Store

JOURNAL = "study.log"
BEST, TRIALS, RUNS, PAGE = "best.json", "trials.csv", "runs.csv", "report.html"
COMPARISON = "comparison.csv"
SWEEP_TABLE = "sweep.csv"
_DERIVED = (BEST, TRIALS, RUNS, PAGE, COMPARISON, SWEEP_TABLE)
_JOURNAL_START = b'{"op_code":0,"worker_id":"anneal-tuner"'
_EARLIER = "earlier"


def read_store(folder: Path) -> Store:
    store = Store(folder / JOURNAL) if (folder / JOURNAL).is_file() else None
    if store is None or "identity" not in store.notes:
        raise file_error(
            folder, None, f"no study here: `tune` and `compare` leave a {JOURNAL} in its folder"
        )
    return store


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system frees the lock when a process dies, so it is never stale."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _refuse_foreign_files(folder)
        lock = FileLock(folder / ".anneal-tuner.lock").acquire(timeout=0)
    except Timeout:
        cause = "another anneal-tuner is running here; wait for it, or choose another --out"
        raise file_error(folder, None, cause) from None
    except OSError as error:
        raise file_error(folder, None, f"cannot be the output folder: {error.strerror}") from None
    with lock:
        yield


def _refuse_foreign_files(folder: Path) -> None:
    names: tuple[str, ...] = _DERIVED
    if (folder / JOURNAL).exists():
        with (folder / JOURNAL).open("rb") as file:
            if _JOURNAL_START.startswith(file.read(len(_JOURNAL_START))):
                return
        names = (JOURNAL,)
    for name in names:
        if (folder / name).exists():
            cause = "this file is not from a study, and would be overwritten; choose another --out"
            raise file_error(folder / name, None, cause)


def open_store(
    folder: Path, name: str, direction: str, identity: dict[str, Any], notes: dict[str, Any]
) -> tuple[Store, str]:
    """Resume the folder's study if it has this identity, or else set it aside and start anew.

    Returns the store, and a sentence for the user if there was a study already.
    """
    identity = json.loads(json.dumps(identity))
    store, message = Store(folder / JOURNAL), ""
    before = store.notes.get("identity")
    if before == identity:
        return store, f"Resuming after {store.run_count:,} runs." if store.run_count else ""
    if before is not None:
        changed = [
            label for label in {**before, **identity} if before.get(label) != identity.get(label)
        ]
        message = (
            f"Changed: {', '.join(changed)}. The earlier study is now in {_set_aside(folder)}."
        )
        store = Store(folder / JOURNAL)
    # The identity goes last: a journal that was torn before it is begun again.
    store.begin(name, direction, {**notes, "identity": identity})
    return store, message


def _set_aside(folder: Path) -> Path:
    home = next(path for n in count(1) if not (path := folder / _EARLIER / str(n)).exists())
    home.mkdir(parents=True)
    for name in (*_DERIVED, JOURNAL):  # The journal goes last: until then, a kill changes nothing.
        if (folder / name).exists():
            (folder / name).rename(home / name)
    return home

"""The output folder: one writer at a time, no foreign file harmed, no old study lost."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from solvers.common.errors import InputError, file_error
from solvers.common.files import needing_room, replacing
from tuner.storage.journal import Journal
from tuner.storage.publishing import LEDGER, sole_publisher
from tuner.storage.store import Store

JOURNAL = "study.log"
BEST, TRIALS, RUNS, PAGE = "best.json", "trials.csv", "runs.csv", "report.html"
COMPARISON = "comparison.csv"
SWEEP_TABLE = "sweep.csv"
_DERIVED = (BEST, TRIALS, RUNS, PAGE, COMPARISON, SWEEP_TABLE)
_JOURNAL_START = b'{"op_code":0,"worker_id":"anneal-tuner"'
_EARLIER = "earlier"
_HEAD_LINES = 50  # of a journal, among which is its identity


def _no_study(folder: Path) -> InputError:
    cause = f"no study here: `tune` and `compare` leave a {JOURNAL} in its folder"
    return file_error(folder, None, cause)


def read_store(folder: Path) -> Store:
    store = Store(folder / JOURNAL) if (folder / JOURNAL).is_file() else None
    if store is None or "identity" not in store.notes:
        raise _no_study(folder)
    return store


@contextmanager
def reading_to_publish(folder: Path) -> Iterator[Store]:
    if not (folder / JOURNAL).is_file():
        raise _no_study(folder)
    with sole_publisher(folder):
        yield read_store(folder)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system frees the lock when a process dies, so it is never stale."""
    try:
        with needing_room(folder):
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


def refuse_if_taken(folder: Path) -> None:
    """Call this before a build, which would overwrite the files of a job that is running."""
    if folder.is_dir():
        with locked(folder):
            pass


def _refuse_foreign_files(folder: Path) -> None:
    names: tuple[str, ...] = _DERIVED
    if (folder / JOURNAL).exists() and (folder / JOURNAL).stat().st_size:
        with (folder / JOURNAL).open("rb") as file:
            if _JOURNAL_START.startswith(file.read(len(_JOURNAL_START))):
                return
        names = (JOURNAL,)
    for name in names:
        if os.path.lexists(folder / name):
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
    with sole_publisher(folder):
        names = [name for name in _DERIVED if os.path.lexists(folder / name)]
        homes = (folder / _EARLIER / str(number) for number in count(1))
        home = next(home for home in homes if not home.exists() or _is_half_moved(home, names))
        home.mkdir(parents=True, exist_ok=True)
        # The journal goes last: until then, a kill changes nothing.
        for name in (LEDGER, *names, JOURNAL):
            with suppress(FileNotFoundError):
                (folder / name).rename(home / name)
    return home


def _is_half_moved(home: Path, names: list[str]) -> bool:
    """Whether a kill left some of a study's files in `home`, and `names` can join them."""
    ledger_moved = (home / LEDGER).exists() and not (home.parents[1] / LEDGER).exists()
    return ledger_moved and not any(os.path.lexists(home / name) for name in (*names, JOURNAL))


def follow_renaming(folder: Path, identity: dict[str, Any]) -> str:
    """Copy in the study that this project made under another name. Returns a sentence if so.

    A study is named after its project's folder, so renaming that gives it a new output folder.
    """
    if (folder / JOURNAL).exists() or not folder.name.startswith(Path.cwd().name):
        return ""
    identity = json.loads(json.dumps(identity))
    same = [path for path in folder.parent.glob(f"*/{JOURNAL}") if _is_of(path, identity)]
    if not same:
        return ""
    fullest = max(same, key=lambda path: path.stat().st_size)
    with replacing(folder / JOURNAL) as scratch:
        shutil.copyfile(fullest, scratch)
    with closing(Store(folder / JOURNAL)) as store:
        store.note("name", folder.name)
    return f"This is the study of {fullest.parent}, under the project's new name."


def _is_of(journal: Path, identity: dict[str, Any]) -> bool:
    notes = {}
    with suppress(InputError, OSError, AttributeError):
        for log in islice(Journal(journal).read(), _HEAD_LINES):
            notes.update(log.get("user_attr", {}))
    if notes.get("identity") != identity:
        return False
    return Store(journal).notes["name"] == journal.parent.name  # Or --out chose that folder.

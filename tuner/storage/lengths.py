"""The length of a study's runs."""

from tuner.core.runs import RunLength
from tuner.storage.records import Key
from tuner.storage.store import Store

OWN_LENGTH = Key("own_length", RunLength)  # as in `ObjectiveInfo`


def full_length(store: Store) -> RunLength | None:
    """Return the length that was given, or else the solver's own time limit, if that is known."""
    return store.info.length or store.get(OWN_LENGTH)

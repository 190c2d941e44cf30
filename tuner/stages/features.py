"""Finding instances' features, and keeping them in the store."""

from collections.abc import Sequence

from tuner.core.runs import Run
from tuner.execution.runner import Runner
from tuner.space.features.model import Features
from tuner.storage.store import Store

_NOTE = "features/"


def stored_features(store: Store) -> dict[str, Features]:
    notes = store.notes.items()
    return {name.removeprefix(_NOTE): value for name, value in notes if name.startswith(_NOTE)}


def features_of(runner: Runner, instance: str, runs: Sequence[Run] = ()) -> Features | None:
    """Return an instance's features, or None if only a run can tell and none of `runs` did."""
    if _NOTE + instance not in runner.store.notes:
        told = (o.features for case, o in runs if case.instance == instance and o.features)
        features = runner.objective.features(instance)
        features = next(told, None) if features is None else features
        if not features:
            return features
        runner.store.note(_NOTE + instance, features)
    return runner.store.notes[_NOTE + instance]

"""Finding the features of instances, and keeping them in the store."""

from collections.abc import Iterable

from tuner.core.runs import Run
from tuner.objectives.protocol import HasFeatures
from tuner.stages.context import Context
from tuner.storage.records import Key

FEATURES = Key("features", dict[str, float])  # at each instance


def read_features(ctx: Context, instance: str) -> dict[str, float] | None:
    """Return the features that are known without a run, or None if only a run can tell them."""
    return ctx.objective.features(instance) if isinstance(ctx.objective, HasFeatures) else {}


def features_of(ctx: Context, instance: str, runs: Iterable[Run] = ()) -> dict[str, float] | None:
    """Return and store an instance's features; None if they need a run that is not in `runs`."""
    features = ctx.store.get(FEATURES.at(instance)) or read_features(ctx, instance)
    if features is None:
        told = (outcome.features for case, outcome in runs if case.instance == instance)
        features = next(filter(None, told), None)
    if features:
        ctx.store.set(FEATURES.at(instance), features)
    return features

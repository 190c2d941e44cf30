"""The objective and parameters of a study of a Python function."""

from solvers.common.errors import InputError
from tuner.config.declarations import declared_parameters
from tuner.config.parameter_options import with_parameters
from tuner.config.study_file import StudyFile
from tuner.config.target import FunctionTarget
from tuner.core.parameters import Parameter
from tuner.core.runs import Direction
from tuner.objectives.function.objective import FunctionObjective
from tuner.objectives.function.signature import default_params, integer_names


def function_study(
    target: FunctionTarget, study: StudyFile, source: str
) -> tuple[FunctionObjective, list[Parameter]]:
    """Check a study of a function, and make its objective.

    If the study declares no parameter, the function's own default values declare them.
    """
    if study.direction is None:
        raise InputError(
            f'{source}: say which scores are better, with direction="minimize" or "maximize"'
        )
    direction = Direction(study.direction)
    if not (study.params or study.mix):
        study = with_parameters(study, default_params(target.function))
    integers = integer_names(target.function)
    entries = dict(study.params)
    for name, entry in study.params.items():
        if name in integers and not (entry.type or entry.choices):
            entries[name] = entry.model_copy(update={"type": "int"})
    study = study.model_copy(update={"params": entries})
    objective = FunctionObjective(
        target.function,
        target.instances,
        direction=direction,
        length=study.length,
        features=target.features,
    )
    return objective, declared_parameters(study, source)

"""What a name suggests. Names only break ties, and stand in where the use cannot be seen."""

import re

from tuner.objectives.source.reading import Role

_TEMP = r"(t|te?mp|tempr|temperature)"
_HOT = r"(0|s|st|start|begin|init|initial|first|max|hi|high|hot)"
_COLD = r"(1|n|e|f|end|stop|final|last|min|lo|low|cold|limit)"
_SCHEDULE = {
    Role.T0: re.compile(rf"{_TEMP}{_HOT}\d?|{_HOT}{_TEMP}\d?"),
    Role.T1: re.compile(rf"{_TEMP}{_COLD}\d?|{_COLD}{_TEMP}\d?"),
    Role.RATE: re.compile(rf"{_TEMP}?cool(ing)?(rate|factor|ratio)?|{_TEMP}decay(rate)?"),
}
_TEMPERATURE = re.compile(rf"{_TEMP}\d?|beta\w*|.*(temp(?!l|o)|boltz|heat).*|invt")
_LIMIT = re.compile(r"tl\d?|.*(time.*limit|limit.*(time|sec|ms)|timeout|deadline).*|maxtime.{0,4}")
_SHARE = re.compile(r"ratio|frac|rate|margin|safe|share|percent")
_NEVER_TUNED = re.compile(
    r"(^|_)(seed|time(_?limit|out)?|tl|(n|num|max)?(iter(ation)?s?|steps|loops|epochs)|debug|verbose"
    r"|local|threads|workers|jobs)(_|$)"
)


def _bare(name: str) -> str:
    return re.sub(r"^(ahc|sa|param|p\d|phase\d)_|^k(?=[A-Z])|_", "", name, flags=re.I).lower()


def schedule_role(name: str) -> Role | None:
    """Return T0 for a name such as `start_temp`, and likewise T1 and a rate."""
    bare = _bare(re.sub(r"^(sa|k)(?=[A-Z])", "", name))
    return next((role for role, pattern in _SCHEDULE.items() if pattern.fullmatch(bare)), None)


def is_surely_schedule(name: str) -> bool:
    """Return False for a name such as `t_start` or `MAX_TEMP`, which may be a time or a rule."""
    is_spelt_out = re.search(r"temp|cool|decay", name.lower())
    return name in ("T0", "T1") or bool(is_spelt_out and not re.search(r"max|min", name.lower()))


def is_rate(name: str, value: float) -> bool:
    """Return whether it is a factor just below 1 with a name such as `alpha` or `decay`."""
    return 0.9 <= value < 1 and bool(re.search(r"alpha|rate|decay|cool|gamma", name.lower()))


def is_temperature(name: str) -> bool:
    return bool(_TEMPERATURE.fullmatch(_bare(name)) or schedule_role(name))


def is_time_limit(name: str) -> bool:
    return bool(_LIMIT.fullmatch(_bare(name)))


def is_share(name: str) -> bool:
    """Return whether it is a name such as `time_ratio`, for a part of something else."""
    return bool(_SHARE.search(name.lower()))


def is_never_tuned(name: str) -> bool:
    """Tuning these would gain only from more time or a lucky seed, or would change nothing."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return bool(_NEVER_TUNED.search(words)) or is_time_limit(name)

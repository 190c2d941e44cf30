"""The keys of a study's TOML file, and errors that name the key at fault."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from solvers.errors import InputError, file_error, unknown
from solvers.files import read_text
from tuner.options import Options
from tuner.runs import Value

Number = Annotated[float, Field(allow_inf_nan=False)]
Table = TypeVar("Table", bound=BaseModel)


class ParameterEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    default: Value | None = None
    low: Number | None = None
    high: Number | None = None
    log: bool = False
    type: Literal["real", "float", "int"] | None = None
    choices: Annotated[list[Value], Field(min_length=1, max_length=64)] | None = None
    role: Literal["T0", "T1", "paramA", "paramB", "none"] | None = None
    phase: str = ""


class StudyFile(Options):
    name: Annotated[str, Field(pattern=r"^[^/\\:.][^/\\:]*$")] | None = None
    problem: str | None = None
    instances: list[str] = []
    params: dict[str, ParameterEntry] = {}
    mix: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = {}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise file_error(path, None, f"not valid TOML: {error}") from None


def validated(kind: type[Table], content: dict[str, Any], place: Callable[[str], str]) -> Table:
    """`place(dotted key)` says where a key came from, for the message."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        keys = [str(key) for key in first["loc"]]
        if first["type"] == "extra_forbidden":
            cause = unknown("key", keys[-1], _table_at(kind, keys[:-1]).model_fields)
            raise InputError(f"{place('.'.join(keys))}: {cause}") from None
        if len(error.errors()) > 1 and keys[-1] in ("float", "int", "str", "bool"):
            keys, cause = keys[:-1], "should be a number, a string, true or false"
        elif first["type"] == "model_type":
            cause = "should be a table, such as { default = 1 }"
        else:
            cause = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
        found = "" if first["type"] == "missing" else f", not {first['input']!r}"
        raise InputError(f"{place('.'.join(keys))}: {cause}{found}") from None


def _table_at(kind: type[BaseModel], keys: list[str]) -> type[BaseModel]:
    def tables(annotation: Any) -> list[type[BaseModel]]:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return [annotation]
        return [table for inner in get_args(annotation) for table in tables(inner)]

    for key in keys:
        if key in kind.model_fields:
            kind = next(iter(tables(kind.model_fields[key].annotation)), kind)
    return kind

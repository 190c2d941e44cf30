"""A table of known keys, which like their fixed values may come in any letter case."""

from collections.abc import Iterable
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator


def known_spelling(word: Any, known: Iterable[str]) -> Any:
    """Return the one of `known` that `word` is but for its case, or else `word`."""
    return {name.lower(): name for name in known}.get(str(word).lower(), word)


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        spellings: dict[Any, Any] = {}
        for key in given:
            name = known_spelling(key, cls.model_fields)
            if spellings.setdefault(name, key) != key:
                raise ValueError(f"{spellings[name]} and {key} are the same key")
        choices = {name: _choices(field.annotation) for name, field in cls.model_fields.items()}
        return {
            name: known_spelling(given[key], choices[name]) if choices.get(name) else given[key]
            for name, key in spellings.items()
        }


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]

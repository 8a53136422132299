"""Options that check themselves when they are made, and tell of a bad value in one line."""

from collections.abc import Callable, Collection
from types import SimpleNamespace
from typing import Annotated, Any, Self, TypeVar, cast, dataclass_transform

import numpy as np
import pydantic

from combatlab.lab.errors import InputError, check_choice, check_integer, check_number, unknown

Class = TypeVar("Class", bound=type)


class _Bounds(pydantic.BeforeValidator):
    """Bounds for a field, which a notebook's parameter can have too."""

    def check(self, name: str, value: object) -> Any:
        return cast(Any, self.func)(value, SimpleNamespace(field_name=name))


def whole(low: int, high: int) -> _Bounds:
    """For `Annotated[int, whole(1, 10)]`."""
    return _Bounds(lambda value, info: check_integer(info.field_name, value, low, high))


def between(low: float, high: float) -> _Bounds:
    """For `Annotated[float, between(0, 1)]`; the bounds are allowed."""
    return _Bounds(lambda value, info: check_number(info.field_name, value, low, high))


def one_of(kind: str, choices: Collection[str]) -> pydantic.BeforeValidator:
    """For `Annotated[str, one_of("player", PLAYERS)]`; a misspelling gets the nearest choice suggested."""
    return pydantic.BeforeValidator(lambda value: check_choice(kind, value, choices))


def _yes_or_no(value: object, info: pydantic.ValidationInfo) -> bool:
    if not isinstance(value, bool | np.bool_ | int) or value not in (0, 1):
        raise InputError(f"{info.field_name} must be True or False, not {value!r}")
    return bool(value)


Switch = Annotated[bool, pydantic.BeforeValidator(_yes_or_no)]


def in_one_line(error: pydantic.ValidationError, names: Collection[str] = ()) -> InputError:
    """The first of pydantic's complaints. `names` are those that exist, of which a misspelt one gets the nearest."""
    problem = error.errors()[0]
    place = ".".join(part for part in problem["loc"] if isinstance(part, str)) or "options"
    if cause := problem.get("ctx", {}).get("error"):
        return InputError(str(cause))
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return unknown("option", place, names)
    if problem["type"].startswith("missing"):
        return InputError(f"{place} is missing: give it a value")
    return InputError(f"{place}: {problem['msg'].lower()}, not {problem['input']!r:.80}")


class Checked(pydantic.BaseModel):
    """The base of options that are given by keyword."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            raise in_one_line(error, type(self).model_fields) from None

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**dict(self), **changes})


@dataclass_transform(frozen_default=True)
def checked(cls: Class) -> Class:
    """In place of `@dataclass(frozen=True)`: arguments by position, `replace` and `asdict` work as usual."""
    config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
    made: Any = pydantic.dataclasses.dataclass(cls, frozen=True, config=config)
    validate: Callable[..., None] = made.__init__

    def initialise(self: Any, /, *arguments: Any, **options: Any) -> None:
        names = list(made.__dataclass_fields__)
        if len(arguments) > len(names) or options.keys() & names[: len(arguments)]:
            raise InputError(f"{cls.__name__} takes each of these once: {', '.join(names)}")
        try:
            validate(self, **dict(zip(names, arguments, strict=False)), **options)  # by name, so that errors name them
        except pydantic.ValidationError as error:
            raise in_one_line(error, names) from None

    made.__init__ = initialise
    return made

"""The error that users are meant to read."""

import contextlib
import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the cure."""

    def _render_traceback_(self) -> list[str]:
        # IPython's hook: a notebook shows the message alone.
        return [f"InputError: {self}"]


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`; it suggests the nearest."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    if nearest:
        return InputError(f"unknown {kind} {name!r}: did you mean {by_lower_case[nearest[0]]!r}?")
    return InputError(f"unknown {kind} {name!r}: choose from {', '.join(by_lower_case.values())}")


def check_choice(kind: str, name: object, choices: Collection[str]) -> str:
    """The one of `choices` that `name` spells, in any case."""
    for choice in choices:
        if isinstance(name, str) and name.strip().lower() == choice.lower():
            return choice
    raise unknown(kind, name, choices)


def check_integer(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`. Floats such as 1e5 count."""
    if isinstance(value, Real) and not isinstance(value, Integral) and float(value).is_integer():
        value = int(float(value))
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def check_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float, if it is a finite number from `low` to `high`."""
    with contextlib.suppress(OverflowError):
        number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
        if math.isfinite(number) and low <= number <= high:
            return number
    bounds = "".join(f" {word} {bound:,g}" for word, bound in (("from", low), ("up to", high)) if math.isfinite(bound))
    raise InputError(f"{name} must be a number{bounds}, not {value!r:.80}")

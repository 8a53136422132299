"""A notebook's parameters. Each is declared once, by its default in the parameters cell, which also gives its type."""

import ast
import math
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

from combatlab.lab.errors import InputError, check_choice, check_integer, check_number, unknown

SCALES = ("quick", "standard", "paper")
MAX_GAMES, MAX_SEED, MAX_WORKERS = 10_000_000, 2**63 - 1, 1024

# What every notebook has, with its default and its limits. The last two change no result.
COMMON: dict[str, Any] = {"scale": "standard", "seed": 0, "workers": None, "out": None}
_COMMON_LIMITS = {"scale": SCALES, "seed": range(MAX_SEED + 1), "workers": range(1, MAX_WORKERS + 1)}
_INJECTED = "# Parameters\n"  # how papermill begins the cell that it adds


def resolve(defaults: Mapping[str, Any], given: Mapping[str, Any], limits: Mapping[str, Any]) -> dict[str, Any]:
    """Every parameter's checked value: the given one unless that is None, else its default at the chosen scale.

    A limit is a range, a `checked.between` or `checked.whole`, or the choices; of a list, it holds for each item.
    """
    defaults, limits = COMMON | dict(defaults), _COMMON_LIMITS | dict(limits)
    for name in [*given, *limits]:
        if name not in defaults:
            raise unknown("parameter", name, defaults)
    scale = check_choice("scale", given.get("scale") or defaults["scale"], SCALES)
    values = {}
    for name, declared in defaults.items():
        default, value = _at_scale(declared, scale), _at_scale(given.get(name), scale)
        like = "" if name == "out" else _at_scale(declared, "standard") if default is None else default
        value = default if value is None else value
        values[name] = None if value is None else _checked(name, value, like, limits.get(name))
    return values


def read_value(text: str) -> Any:
    """A command line's word as the value that papermill's -p makes of it."""
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            pass
    return {"True": True, "False": False, "None": None}.get(text, text)


def declared_in(cell: str) -> dict[str, Any]:
    """The defaults in a parameters cell; one that is no literal counts as None. Any other kind of cell has none."""
    try:
        lines = ast.parse(cell).body
    except SyntaxError:  # such as IPython's magics
        return {}
    defaults = {}
    for line in lines:
        match line:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                try:
                    defaults[name] = ast.literal_eval(value)
                except ValueError:
                    defaults[name] = None
            case _:
                return {}
    return defaults


def settle(variables: MutableMapping[str, Any], limits: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Put the checked values into a notebook's `globals()`. Returns the declared defaults, and those values."""
    history: Sequence[str] = variables.get("In", ())
    cells = [found for cell in history if not cell.startswith(_INJECTED) and (found := declared_in(cell))]
    if cells:  # the first is the parameters cell, which a reader may have changed and run again since
        defaults = [cell for cell in cells if next(iter(cells[0])) in cell][-1]
    else:  # no history is kept, so nothing was injected either
        plain = (str, int, float, list, tuple, dict, type(None))
        defaults = {k: v for k, v in variables.items() if k.islower() and k[0] != "_" and isinstance(v, plain)}
    # papermill only warns of a misspelt parameter, and would run with the default.
    injected = [name for cell in history if cell.startswith(_INJECTED) for name in declared_in(cell)]
    names = [*defaults, *injected]
    values = resolve(defaults, {name: variables.get(name) for name in names}, limits)
    variables.update({name: values[name] for name in names})
    return defaults, values


def _at_scale(value: Any, scale: str) -> Any:
    return value[scale] if isinstance(value, dict) and set(value) == set(SCALES) else value


def _checked(name: str, value: Any, like: Any, limit: Any, kind: str = "") -> Any:
    """`value`, in the type of `like`. It may be a command line's text."""
    if isinstance(like, list | tuple):
        items = _as_list(name, value)
        if like and not items:
            raise InputError(f"{name} must hold at least one item")
        alike = like and all(type(item) is type(like[0]) for item in like)
        return [_checked(name, item, like[0] if alike else None, limit, name.removesuffix("s")) for item in items]
    if isinstance(value, str) and not isinstance(like, str):
        value = read_value(value)
    if isinstance(limit, range):
        return check_integer(name, value, limit[0], limit[-1])
    if hasattr(limit, "check"):
        return limit.check(name, value)
    if limit is not None:
        choices = {str(choice): choice for choice in limit}
        return choices[check_choice(kind or name, str(value), choices)]
    if isinstance(like, bool):
        return check_choice(name, str(value), ("True", "False", "1", "0")) in ("True", "1")
    if isinstance(like, int):
        return check_integer(name, value, min(like, 1), max(MAX_GAMES, 10 * like))
    if isinstance(like, float):
        return check_number(name, value, 0 if like >= 0 else -math.inf)
    return str(value) if isinstance(like, str) and isinstance(value, int | float) else value


def _as_list(name: str, value: Any) -> list[Any]:
    """Lists arrive from a command line as text, such as `a,b` or `[1e3, 1e4]`, or as a single item."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple | range) else [value]
    import yaml

    try:  # this loader leaves every item as text, where YAML's own rules would make 8 of 010, and False of `no`
        return yaml.load(value if value.lstrip().startswith("[") else f"[{value}]", yaml.BaseLoader)
    except yaml.YAMLError:
        raise InputError(f"{name} must be a list such as a,b,c, not {value!r}") from None

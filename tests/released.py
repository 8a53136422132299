"""What is released, and how it is called. At a release, `python -m tests.released` adds today's signatures."""

import inspect
import pkgutil
from pathlib import Path

import pydantic

SIGNATURES = Path(__file__).with_name("released_signatures.txt")
_LINES = Path(__file__).with_name("released_names.txt").read_text().splitlines()
_OWNED = [line.split(": ") for line in _LINES if not line.startswith("#")]
NAMES = [f"{owner}.{name}" for owner, names in _OWNED for name in names.split()]


def resolve(name):
    return pkgutil.resolve_name(f"combatlab.{name}")


def signature_of(thing):
    """Its signature without annotations, and with `...` for any default that is no literal."""
    if isinstance(thing, type) and issubclass(thing, pydantic.BaseModel) and hasattr(thing, "scales"):
        names = thing.model_fields  # a notebook's parameters, whose defaults are its own to change
        return inspect.Signature(
            [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in names]
        )
    plain = [
        parameter.replace(annotation=parameter.empty, default=_literal(parameter.default))
        for parameter in inspect.signature(thing).parameters.values()
    ]
    return inspect.Signature(plain)


def _literal(value):
    if isinstance(value, tuple):
        return value if type(value) is tuple and ... not in map(_literal, value) else ...
    return value if value is inspect.Parameter.empty or type(value) in (type(None), bool, int, float, str) else ...


def _today():
    for name in dict.fromkeys(name.removesuffix(".from_notebook") for name in NAMES):
        thing = resolve(name)
        if inspect.isclass(thing) and not issubclass(thing, Exception):
            yield f"{name}{signature_of(thing)}"
            own = {} if issubclass(thing, pydantic.BaseModel) else vars(thing)
            for member in (member for member in own if not member.startswith("_")):
                value = getattr(thing, member)
                if inspect.isfunction(value) or inspect.ismethod(value):
                    yield f"{name}.{member}{signature_of(value)}"
        elif callable(thing) and not inspect.isclass(thing):
            yield f"{name}{signature_of(thing)}"


if __name__ == "__main__":
    known = SIGNATURES.read_text().splitlines() if SIGNATURES.exists() else []
    SIGNATURES.write_text("\n".join(sorted({*known, *(line.replace("Ellipsis", "...") for line in _today())})) + "\n")

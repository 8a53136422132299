"""Users' scripts, and their copies of released notebooks, must go on working."""

import ast
import importlib
import pkgutil
import subprocess
import sys
from inspect import Parameter, signature

import pytest

import combatlab
from combatlab._aliases import MOVED, RENAMED
from combatlab.lab.files import PACKAGE
from tests.released import NAMES, SIGNATURES, resolve, signature_of


def test_released_names_still_resolve():
    for name in NAMES:
        resolve(name)


def test_every_public_name_is_listed_as_released():
    packages = [module.name for module in pkgutil.iter_modules(combatlab.__path__) if module.ispkg]
    public = {f"{package}.{name}" for package in packages for name in getattr(resolve(package), "__all__", [])}
    assert sorted(public - set(NAMES)) == []


def breaks(old, new):
    """How a call that fitted the signature `old` could fail, or mean something else, under `new`."""
    before, now = old.parameters, new.parameters
    kinds = {parameter.kind for parameter in now.values()}
    for position, (name, was) in enumerate(before.items()):
        if was.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            if was.kind not in kinds:
                yield f"{was} is gone"
        elif name not in now:
            if was.kind != Parameter.KEYWORD_ONLY or Parameter.VAR_KEYWORD not in kinds:
                yield f"{name} is gone"
        elif was.kind != Parameter.KEYWORD_ONLY and (list(now).index(name), now[name].kind) != (position, was.kind):
            yield f"{name} has moved"
        elif was.default not in (Parameter.empty, now[name].default) and (
            was.default is not ... or now[name].default is Parameter.empty
        ):
            yield f"{name} has another default"
    for name, added in now.items():
        optional = added.default is not Parameter.empty or added.kind in (
            Parameter.VAR_POSITIONAL,
            Parameter.VAR_KEYWORD,
        )
        if name not in before and not optional:
            yield f"{name} is required"


def parsed(parameters):
    return signature(eval(f"lambda {parameters}: None"))


@pytest.mark.parametrize("new", ["b=1, a=0", "a, b=2", "a, c=1", "a, *, b=1", "a, b", "a, b=1, *, c"])
def test_a_break_is_noticed(new):
    assert list(breaks(parsed("a, b=1"), parsed(new)))
    assert not list(breaks(parsed("a, b=1"), parsed("a=0, b=1, c=2")))


def test_released_calls_still_fit():
    found = []
    for line in SIGNATURES.read_text().splitlines():
        name, _, parameters = line.removesuffix(")").partition("(")
        found += [f"{name}: {how}" for how in breaks(parsed(parameters), signature_of(resolve(name)))]
    assert found == []


def test_every_alias_leads_somewhere():
    for old, homes in MOVED.items():
        for name in [old, *homes]:
            importlib.import_module(name)
    for old, new in RENAMED.items():
        assert pkgutil.resolve_name(old) is not None is not pkgutil.resolve_name(new)


def test_an_old_module_does_not_replace_the_function_that_took_its_name():
    program = (
        "from combatlab.point_costs.balance import balance_loss; from combatlab import point_costs;"
        "assert callable(point_costs.balance) and balance_loss is point_costs.balance_loss"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def imports():
    """Each module of the package with each name of the package that it imports as it loads."""
    for file in PACKAGE.rglob("*.py"):
        module = ".".join(file.relative_to(PACKAGE).with_suffix("").parts)
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("combatlab"):
                yield from ((module, f"{node.module}.{name.name}".removeprefix("combatlab.")) for name in node.names)


def test_the_package_uses_no_alias():
    """A kernel's cache key follows real files only."""

    def is_real(path):
        return PACKAGE.joinpath(*path, "__init__.py").exists() or PACKAGE.joinpath(*path).with_suffix(".py").exists()

    for module, name in imports():
        *home, last = name.split(".")
        assert is_real([*home, last]) or last in vars(importlib.import_module(".".join(["combatlab", *home]))), module
        assert is_real(home), module


def test_the_layers_hold():
    studies = {"abstract_combat", "point_costs", "wizard_wars", "robocode", "wargames"}
    for module, name in imports():
        (study, *room), (other, *place) = module.split("."), name.split(".")
        if study == "lab":
            assert other not in studies, module
        elif study in studies:
            assert other not in studies - {study, "point_costs"}, module
            if room[0] in ("rules", "players") and "extra" not in room and other == study:
                allowed = {"rules", "players", "model"} if room[0] == "players" else {"rules", "matches"}
                assert place[0] in allowed and "extra" not in place, (module, name)

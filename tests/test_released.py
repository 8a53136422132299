"""Users' scripts, and their copies of released notebooks, must go on working."""

import pkgutil
from pathlib import Path

import pytest

LINES = Path(__file__).with_name("released_names.txt").read_text().splitlines()
RELEASED = [line.split(": ") for line in LINES if not line.startswith("#")]


@pytest.mark.parametrize(("owner", "names"), RELEASED, ids=[owner for owner, _ in RELEASED])
def test_released_names_still_resolve(owner, names):
    for name in names.split():
        pkgutil.resolve_name(f"combatlab.{owner}.{name}")

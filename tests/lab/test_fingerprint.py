import os
import subprocess
import sys

import pytest

from combatlab.lab.errors import InputError
from combatlab.lab.fingerprint import fingerprint

SOURCE = """
import dataclasses, enum, functools, logging, re, threading
import numba, numpy as np, pandas as pd
import helper

DEPTH, NAMES, WEIGHTS, TABLE = 3, {"elf", "orc", "dwarf"}, np.zeros(5000), pd.DataFrame({"cost": [11]})
LOCK, LOG, WORD = threading.Lock(), logging.getLogger("mine"), re.compile("a+")
UNUSED = 1

class Mood(enum.Enum):
    CALM = 21

@numba.njit
def compiled(x):
    return x + 4

@functools.cache
def remembered(x):
    return remembered(x - 5)

@dataclasses.dataclass
class Base:
    width: int = 6
    @property
    def reach(self):
        return 7

class Agent(Base):
    __slots__ = ("extra",)
    def __call__(self, state, greed=8):
        import late
        return [(DEPTH, NAMES, WEIGHTS, TABLE, LOCK, LOG, WORD, Mood, compiled, remembered, helper.f) for _ in state]

def wrap(agent, noise):
    return lambda state: agent(state) + noise

player = functools.partial(wrap(Agent(9), 0.5), 10)
"""


@pytest.fixture
def printed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def of(source=SOURCE, helper="def f(): return 1", late="X = 1"):
        for name, text in (("helper", helper), ("late", late)):
            (tmp_path / f"{name}.py").write_text(text)
            monkeypatch.delitem(sys.modules, name, raising=False)
        exec(source, names := {"__name__": "__main__"})
        return fingerprint(names["player"])

    return of


def test_every_change_of_code_or_value_is_noticed(printed):
    changes = [("= 3,", "= 2,"), ('"orc"', '"ork"'), ("[11]", "[12]"), ("a+", "b+"), ("21", "22"), ("+ 4", "- 4")]
    changes += [("- 5", "- 6"), ("return 7", "return 0"), ("=8", "=0"), ("(9)", "(1)"), ("0.5", "0.6"), ("10)", "1)")]
    changes += [("UNUSED = 1", "WEIGHTS[2500] = 1e-9")]
    prints = [printed(SOURCE.replace(*change)) for change in changes]
    prints += [printed(), printed(helper="def f(): return 2"), printed(late="X = 2")]
    assert len(set(prints)) == len(prints)


def test_comments_places_and_unused_values_do_not_count(printed):
    assert printed("# new\n\n" + SOURCE.replace("UNUSED = 1", "UNUSED = 2")) == printed()


def test_it_is_the_same_in_another_process(printed, tmp_path):
    here, script = printed(), SOURCE + "from combatlab.lab.fingerprint import *; print(fingerprint(player))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    there = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert there.stdout.strip() == here, there.stderr


def test_what_cannot_be_read_is_refused():
    numbers = (number for number in range(3))
    with pytest.raises(InputError, match="generator"):
        fingerprint(lambda: next(numbers))

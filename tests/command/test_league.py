import os
import random
import sys
from pathlib import Path

import pandas as pd
import pytest

from combatlab.command.cli import main

FIRST = """from combatlab import {game}
def last(items): return items[-1]
def mine(state): return last(state.legal_actions())
"""
ROBOT = """from combatlab.robocode import Orders
def unused(x): pass
class Spinner:
    def act(self, view):
        return Orders(ahead=100, turn=10, fire=1)
"""


def league(folder, files, *words):
    for name, text in files.items():
        (folder / name).write_text(text)
    return main(["league", str(folder), "--games", "2", "--workers", "1", "--out", str(folder / "out"), *words])


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("abstract_combat", ["--against", "NOK", "--steps", "100", "-p", "team", "2v2"]),
        ("wizard_wars", ["--against", "script"]),
        ("wargames", ["--against", "AGENT1", "-p", "game", "TANK"]),
        ("robocode", ["--against", "SpinBot", "-p", "rounds", "1"]),
    ],
)
def test_a_folder_is_rated_whatever_its_files_do(game, words, tmp_path):
    files = {"ann.py": ROBOT if game == "robocode" else FIRST.format(game=game), "notes.txt": "no player"}
    files |= {
        "b&b.py": "def player(state): raise ValueError('<b>')",
        "typo.py": "def (",
        "quits.py": "import os; os._exit(0)",
    }
    assert league(tmp_path, files, *words) == 0
    table, page = pd.read_csv(tmp_path / "out/league.csv"), (tmp_path / "out/league.html").read_text()
    assert dict(zip(table["player"], table["forfeits"], strict=True)) == {words[1]: 0, "ann": 0, "b&b": 4}
    assert all(text in page for text in ("b&amp;b", "&lt;b&gt;", "SyntaxError", "quits.py", "league/game_1.html"))
    assert "<b>" not in page and "combatlab-viewer" in (tmp_path / "out/league/game_1.html").read_text()


@pytest.mark.parametrize(
    ("files", "words", "message"),
    [
        ({"a.py": "def f(state): pass"}, [], "give --game"),
        ({"a.py": "def f(state): pass\ndef g(state): pass"}, ["--game", "wargames"], "not clear which"),
        ({"a.py": ROBOT}, [], "two players or more"),
        ({"a.py": ROBOT, "b.py": ROBOT}, ["--steps", "5"], "unknown option of robocode 'steps'"),
    ],
)
def test_a_league_that_cannot_be_played_is_refused(files, words, message, tmp_path, capsys):
    assert league(tmp_path, files, *words) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("game", ["wargames", "robocode"])  # the other viewers name only the sides
def test_a_game_to_watch_has_the_names_of_the_files_as_text(game, tmp_path):
    code = ROBOT if game == "robocode" else FIRST.format(game=game)
    assert league(tmp_path, {"<img src=x>.py": code, "benedict.py": code}) == 0
    page = (tmp_path / "out/league/game_1.html").read_text()
    assert "benedict" in page and "img src=x" in page and "<img src=x>" not in page


def test_ordinary_files_play_and_keep_their_games(tmp_path, monkeypatch):
    first = "def player(state): return state.legal_actions()[0]\n"
    files = {
        "told.py": '"""mine plays."""\n' + FIRST.format(game="wargames"),
        "pickles.py": "import pickle\nclass Node: pass\n" + first.replace("return", "pickle.dumps(Node()); return"),
        "cached.py": "import numba\n@numba.njit(cache=True)\ndef _zero(): return 0\n_zero()\n" + first,
        "moves.py": "import os\nos.chdir(os.path.dirname(__file__))\n" + first,
        "dice.py": "from random import choice\ndef mine(state): return choice(state.legal_actions())",
        os.fsdecode(b"caf\xe9.py") if sys.platform == "linux" else "cafe.py": first,
        "stops.py": "class Stop(BaseException): pass\ndef player(state): raise Stop",
    }
    monkeypatch.chdir(tmp_path)
    (folder := Path("class")).mkdir()
    assert league(folder, files) == 0
    table, stored = pd.read_csv(folder / "out/league.csv", index_col=0), set(folder.glob("out/games/*"))
    assert len(table) == len(files) and table["forfeits"].sum() == table["forfeits"]["stops"] == 12
    random.random()
    assert league(folder, {}) == 0 and set(folder.glob("out/games/*")) == stored

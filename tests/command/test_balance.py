import json
import re
import sys

import pytest

from combatlab import wargames
from combatlab.command.cli import main

GAME = """
import random

FACTIONS = {"Men": ["pike", "horse"], "Beasts": ["wolf"]}
STATS = {"pike": {"might": 2}, "horse": {"might": 6}, "wolf": {"might": 3}}


def play(first, second, seed, stats):
    ours, theirs = (sum(stats[unit]["might"] * count for unit, count in side.items()) for side in (first, second))
    return ours * random.Random(seed).uniform(0.7, 1.3) > theirs


def broken(first, second):
    return 1 / first["wolf"] > 0


def leaves(first, second):
    raise SystemExit(0)
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "my_skirmish.py").write_text(GAME)
    yield
    sys.modules.pop("my_skirmish", None)


def balanced(capsys, *words):
    assert main(["balance", *words, "--workers", "1", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_war_game_gets_a_page_and_a_copy_with_its_costs(tmp_path, capsys):
    (tmp_path / "mine.yaml").write_text(text := wargames.definition_path("BRIDGE").read_text())
    found = balanced(capsys, "mine.yaml", "--games", "200")
    assert wargames.load_game("results/mine_priced.yaml").costs == found["costs"]
    assert "the player: AGENT1" in (tmp_path / "results/balance.html").read_text()
    assert (tmp_path / "mine.yaml").read_text() == text
    assert balanced(capsys, "mine.yaml", "--games", "200", "--judge")["costs"] == {
        "rider": 12,
        "spearman": 12,
        "archer": 8,
    }


def test_wizard_wars_takes_a_file_of_units_and_prices_a_clone_as_its_twin(tmp_path, capsys):
    rows = [
        f"{faction}_{role},,,,,,,,,{cost}"
        for faction in ("dwarf", "elf", "orc")
        for role, cost in (("melee", 9), ("ranged", 7), ("support", 5), ("elite", 20))
    ]
    heading = "Unit,Faction,Role,Health,Action points,Movement,Damage,Range,Armour,Cost"
    (tmp_path / "units.csv").write_text("\n".join([heading, *rows, "guard,dwarf,melee,4,2,2,3,1,2,"]))
    found = balanced(capsys, "wizard-wars", "--units", "units.csv", "--new", "guard", "--games", "300")
    assert (found["twins"], found["costs"]["guard"], found["players"]) == ({"guard": "dwarf_melee"}, 9, ["greedy"])


def test_a_function_gets_prices_and_a_formula(tmp_path, capsys):
    found = balanced(capsys, "my_skirmish:play", "--games", "1000", "--vary", "might=1:9", "--target", "wolf=12")
    assert found["costs"]["horse"] > found["costs"]["wolf"] > found["costs"]["pike"]
    assert found["formula"]["targets"][0]["needed"] == pytest.approx(3 * 12 / found["costs"]["wolf"], rel=0.25)
    assert found["formula"]["error"]["value"] < 5
    assert "price = " in (tmp_path / "results/formula.html").read_text()
    judged = balanced(capsys, "my_skirmish.py:play", "--games", "200", "--judge", "--prices", "results/prices.csv")
    assert judged["costs"] == found["costs"]


def test_prices_and_new_units_may_be_spelt_otherwise_than_in_the_game(tmp_path, capsys):
    (tmp_path / "old.csv").write_text("Unit;Points\nPIKE;4\nWolf;6\n")
    found = balanced(capsys, "my_skirmish:play", "--prices", "old.csv", "--new", "HORSE", "--games", "200")
    assert (found["costs"]["pike"], found["costs"]["wolf"]) == (4, 6)


def test_wizard_wars_takes_names_as_a_designer_writes_them(tmp_path, capsys):
    heading = "Unit,Faction,Role,Health,Action points,Movement,Damage,Range,Armour,Ability"
    (tmp_path / "units.csv").write_text(f"{heading}\nCave Troll,Orc,Elite,20,2,2,6,1,1,War Cry\nElf Ranged,,,3,,,,,,\n")
    found = balanced(capsys, "wizard-wars", "--units", "units.csv", "--games", "200")
    assert "cave_troll" in found["factions"]["orc"]
    assert len(found["costs"]) == 13


@pytest.mark.parametrize(
    ("row", "message"),
    [("wolf,#REF!,3", "'#REF!' is an error"), (",Men,3", "one row and a name"), ("PIKE,Men,3", "one row and a name")],
)
def test_a_bad_row_of_units_is_named(row, message, tmp_path, capsys):
    (tmp_path / "units.csv").write_text(f"unit,faction,might\npike,Men,2\nhorse,Men,6\n{row}\n")
    assert main(["balance", "wizard-wars", "--units", "units.csv"]) == 2
    told = capsys.readouterr().err
    assert "units.csv, row 4" in told
    assert message in told


def test_no_list_clearly_beats_another_in_under_ten_games(capsys):
    assert main(["balance", "my_skirmish:play", "--games", "1400", "--workers", "1"]) == 0
    told = capsys.readouterr().out
    assert 4 < int(re.search(r"first six played (\d+) games", told)[1]) < 10
    assert not re.search(r"[A-F] \(\d+%\)", told)
    assert "No list is clearly dominant" in told


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("my_skirmish:broken", "my_skirmish.py, line 14): the games so far are stored"),
        ("my_skirmish:leaves", "play ended the program with exit(0)"),
        ("my_skirmish:plya", "did you mean 'play'"),
        ("no_such_module:play", "cannot import no_such_module"),
        ("missing.yaml", "missing.yaml"),
        ("my_skirmish:play --judge", "judge needs the"),
        ("my_skirmish:play --units units.csv", "leave out --units"),
        ("my_skirmish:play --player greedy", "its own player"),
        ("my_skirmish:play --prices results/prices.csv", "would overwrite"),
        ("my_skirmish:play --vary might", "such as health=1:12"),
        ("my_skirmish:play --vary mihgt=1:2", "did you mean 'might'"),
        ("my_skirmish:play --target wlof=3", "did you mean 'wolf'"),
    ],
)
def test_a_fault_is_told_in_a_line(words, message, capsys):
    assert main(["balance", *words.split(), "--games", "200"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line

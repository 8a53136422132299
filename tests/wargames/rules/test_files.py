import codecs

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from combatlab.lab import InputError
from combatlab.wargames import ADVISORS, GAMES, Agent, definition_path, load_agent, load_game, parse_game
from combatlab.wargames.games import load_player

SIMPLE = definition_path("SIMPLE").read_text()
AGENT1 = load_agent("AGENT1").text()


def line_of(text, piece):
    return text[: text.index(piece)].count("\n") + 1


@pytest.mark.parametrize("name", GAMES)
def test_each_game_says_whose_parts_are_whose_and_is_fair(name):
    game = load_game(name.lower())
    assert game.name == name
    assert game.notes["from_the_paper"]
    assert game.notes["reconstructed"]
    assert game.board == tuple(row[::-1] for row in game.board[::-1])
    first, second = ([(p.type, p.row) for p in game.pieces if p.side == side] for side in (0, 1))
    assert sorted(first) == sorted((kind, game.rows - 1 - row) for kind, row in second)


def test_tank_has_what_the_paper_says():
    tank = load_game("TANK")
    assert (len(tank.pieces), len(tank.piece_types), tank.turns, tank.winning_score) == (28, 7, 14, None)
    assert any(kind.move == 0 for kind in tank.piece_types)
    assert all(min(kind.damage) == 0 and max(kind.damage) >= 2 for kind in tank.piece_types)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("  . . . . .\n\npieces", "  . . . .\n\npieces", "the board is ragged: row 4 has 4 cells, but should have 5"),
        ("  . . . . .\n\npieces", "  . . x . .\n\npieces", "unknown terrain 'x' at 4/2"),
        ("H K . . .", "H Q . . .", "unknown piece 'Q' at 0/1"),
        ("H K . . .", "H K . . . I", "the infantry at 0/5 is off the board, which is 5 x 5"),
        ("\n\nending", "\n   i . . . .\n\nending", "the infantry at 5/0 is off the board"),
        ("H K . . .", "H K . . ", "row 0 of the setup has 4 cells"),
        ("geometry: offset", "geomtery: offset", "unknown key 'geomtery': did you mean 'geometry'?"),
        ("geometry: offset", "geometry: ofset", "did you mean 'offset'?"),
        ("hit_points: 2", "hit_pionts: 2", "did you mean 'hit_points'?"),
        ("hit_points: 2", "hit_points: 0", "hit_points must be a whole number from 1 to 100, not '0'"),
        ("hit_points: 2", "hit_points: 2.5", "not '2.5'"),
        ("hit_points: 2", "hit_points: 2, damage: []", "1 to 36 faces"),
        ("hit_points: 2", "hit_points: 2, move: 3", "'move' is given twice"),
        ("hit_points: 2, ", "", "infantry has no 'hit_points'"),
        ("symbol: I", "symbol: k", "infantry and king share the symbol 'K'"),
        ("symbol: I", "symbol: 7", "one letter from A to Z"),
        ('{symbol: "."}', '{symbol: ".", cost: 0}', "(or write 'impassable')"),
        ("{score: 900, turns: 14}", "{score: 900}", "no sure ending"),
        ("{score: 900, turns: 14}", "", "no sure ending"),
        ("{score: 900, turns: 14}", "{score: 9000, turns: 14}", "neither side can score 9000"),
        ("{score: 900, turns: 14}", "14", "ending must be made of 'name: value' entries"),
        ("format: 1", "format: 2", "newer than this combatlab"),
        ("board: |", "board: >", "write 'board: |'"),
        ("terrain:", "order: back frist\nterrain:", "did you mean 'back first'"),
        ("terrain:", "armies: {first: hrose, second: horse}\nterrain:", "did you mean 'horse'"),
        ("terrain:", "factions: {riders: [hrose]}\nterrain:", "did you mean 'horse'"),
        ("terrain:", "factions: {riders: []}\nterrain:", "riders has no pieces"),
        ("terrain:", "factions: [horse]\nterrain:", "factions must be made of 'name: value' entries"),
        ("terrain:", "factions: {a: horse}\narmies: {first: horse, second: horse}\nterrain:", "remove one of the two"),
        ("terrain:", "order: [by score]\nterrain:", "order must be a single value"),
        ('{symbol: "."}', '{symbol: ".", cost: [1]}', "cost must be a single value"),
        ('{symbol: "."}', '{symbol: ".."}', "must be one character"),
        ("name: SIMPLE", "name: ''", "1 to 40 characters"),
        ("hit_points: 2", "hit_points: [2]", "hit_points must be a single value"),
        ("hit_points: 2", "hit_points: 2, damage: [1, x]", "damage must be a whole number from 0 to 100, not 'x'"),
        ("terrain:", "diagonals: maybe\nterrain:", "diagonals must be yes or no"),
        ("terrain:", "diagonals: no\nterrain:", "only a square board"),
    ],
)
def test_a_fault_is_refused_with_its_line_and_cause(tmp_path, old, new, cause):
    path = tmp_path / "mine.yaml"
    path.write_text(SIMPLE.replace(old, new))
    with pytest.raises(InputError) as refusal:
        load_game(path)
    line = line_of(SIMPLE, old) + old.startswith("\n")
    assert str(refusal.value).startswith(f"{path}, line {line}: ")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (SIMPLE.partition("ending")[0], "no sure ending"),
        (SIMPLE.replace("i i", ". .").replace("k h", ". ."), r"second side \(small letters\) has 0 pieces"),
        (SIMPLE.replace('"."}', '".", cost: impassable}'), "horse at 0/0 stands on impassable clear"),
        (SIMPLE.replace(". . . . .", "." * 25), "the limit is 24 x 24"),
        (SIMPLE.replace('"."', "#"), "put symbols such as # or . in quotes"),
        (SIMPLE + "#" * 100_000, "the limit is 100,000 bytes"),
        ("[" * 5000, "not a YAML text file"),
        ("\0\1\2", "not a YAML text file"),
        (SIMPLE.replace("SIMPLE", "&a [*a]"), "name must be a single value"),
        ("".join(f"k{n}: 1\n" for n in range(3000)), "line 1: unknown key 'k0'"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "unknown key"),
        (definition_path("SIMPLE"), "for a file, use load_game"),
        ([SIMPLE], "not list"),
    ],
    ids=range(14),
)
def test_other_faults_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_game(text)


@settings(max_examples=80)
@given(st.integers(0, len(SIMPLE)), st.integers(0, 12), st.text("{}[]:,-#|&*!\"' \n\t.Kk0ß", max_size=3))
def test_a_slip_anywhere_gives_a_game_or_one_line(start, length, typed):
    try:
        game = parse_game(SIMPLE[:start] + typed + SIMPLE[start + length :])
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert parse_game(game.text()) == game


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: ("# café\n" + text).encode("cp1252"),
        lambda text: text.replace("\n  ", "\n\t").encode(),
        lambda text: text.replace("\n", "  \n\n").encode(),
        lambda text: text.replace('"."', "\u201c.\u201d").encode(),
        lambda text: text.replace("hit_points", "Hit Points").replace("centre", "center").encode(),
    ],
)
def test_files_read_the_same_however_they_were_saved(tmp_path, save):
    (tmp_path / "game.txt").write_bytes(save(SIMPLE))
    (tmp_path / "agent.txt").write_bytes(save(AGENT1))
    assert load_game(tmp_path / "game.txt") == load_game("SIMPLE")
    assert load_agent(str(tmp_path / "agent.txt")) == load_agent("AGENT1")


@pytest.mark.parametrize(
    "name", ['a: "b" #é', "The \u201cBest\u201d", " a \t\u2013\u00a0b\n", "\x7f\x85\u2028\U0001f600\\", "勇者"]
)
def test_a_saved_agent_loads_as_it_was(tmp_path, name):
    agent = Agent(name, tuple(range(-10, len(ADVISORS) - 10)))
    agent.save(tmp_path / "mine.yaml")
    assert load_player(tmp_path / "mine.yaml") == agent
    assert agent.changed("other", {"attack.king": 7}).weights == (-10, 7, *agent.weights[2:])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("king: 50", "kign: 50", "line 5: unknown key 'kign': did you mean 'king'"),
        ("king: 50", "king: lots", "line 5: king must be a whole number from -10000 to 10000"),
        ("king: 50", "king: 1.000", "not '1.000'"),
        ("  weight: 100", "\tweight: 100", "indent with spaces, not tabs"),
        ("  room: 0\n", "", "movement has no 'room'"),
    ],
)
def test_faulty_weights_are_refused(tmp_path, old, new, cause):
    (tmp_path / "mine.yaml").write_text(AGENT1.replace(old, new))
    with pytest.raises(InputError, match=cause):
        load_agent(tmp_path / "mine.yaml")


def test_wrong_names_and_paths_are_refused(tmp_path):
    for load, name, cause in [
        (load_game, "TANKS", "did you mean 'TANK'"),
        (load_game, tmp_path / "none.yaml", "cannot read .*No such file"),
        (load_game, tmp_path, "cannot read"),
        (load_game, SIMPLE, "unknown game"),
        (load_player, "randon", "did you mean 'RANDOM'"),
        (load_agent, 3, "unknown agent"),
        (load_agent("AGENT1").save, None, "expected the name of a file"),
        (load_game("SIMPLE").save, "", "give the path"),
        (lambda weights: Agent("a", weights), 3, "a list of 21 weights"),
        (lambda changes: load_agent("AGENT1").changed("a", changes), None, "as a dict"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(name)


def test_a_file_with_the_earlier_key_for_its_notes_still_opens():
    assert (
        parse_game(SIMPLE.replace("from_the_paper", "from_the_thesis")).notes["from_the_paper"].startswith("The 5 x 5")
    )


@pytest.mark.parametrize(
    "more",
    [
        "reconstructed: [all, {of: it}]",
        "factions: {Raiders: [Rider, spearman], 'no': archer}",
        "armies: {first: rider, second: [archer]}",
    ],
)
def test_a_saved_game_loads_whole(tmp_path, more):
    spare = "pieces:\n  '010': {symbol: Z, move: 1, hit_points: 1, score: 5}"
    text = definition_path("BRIDGE").read_text().replace("pieces:", spare) + more
    game = parse_game(text.replace("terrain:", "terrain:\n  épais: {symbol: '*', cost: impassable}"))
    game.save(tmp_path / "copy.yaml")
    assert vars(load_game(tmp_path / "copy.yaml")) == vars(game)
    assert (game.types[0].name, game.terrains[0].name, game.costs["archer"]) == ("010", "épais", 8)


def test_a_game_is_saved_with_other_costs(tmp_path):
    bridge = load_game("BRIDGE")
    bridge.changed(costs=pd.Series({"archer": 9.0, "granary": np.int64(7)})).save(tmp_path / "new.yaml")
    assert load_game(tmp_path / "new.yaml").costs == {"granary": 7, "rider": 12, "spearman": 12, "archer": 9}
    assert bridge.costs["archer"] == 8


@pytest.mark.parametrize(
    ("costs", "cause"),
    [({"ridre": 1}, "did you mean 'rider'"), ({"rider": 2.5}, "must be a whole number"), ([1, 2], "must be a dict")],
)
def test_bad_costs_are_refused(costs, cause):
    with pytest.raises(InputError, match=cause):
        load_game("BRIDGE").changed(costs=costs)


def test_an_accent_reads_the_same_as_one_character_or_two():
    assert parse_game(SIMPLE.replace("horse", "e\u0301lan")) == parse_game(SIMPLE.replace("horse", "\u00e9lan"))

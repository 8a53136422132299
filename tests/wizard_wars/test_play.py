"""Playing games: the public functions, lists, deployment, and the players' behaviour."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from combatlab import point_costs, wizard_wars
from combatlab.lab import InputError
from combatlab.lab.interrupts import Brake, Stopped
from combatlab.wizard_wars import paper
from combatlab.wizard_wars.games import Series
from combatlab.wizard_wars.players.table import Player, Table
from combatlab.wizard_wars.rules.state import ATTACK
from combatlab.wizard_wars.rules.units import SHUFFLES, deploy, get_rules
from tests.untimed import untimed
from tests.wizard_wars.positions import decision, placed, state_of

TROLL = {"faction": "orc", "role": "elite", "health": 30, "action_points": 2, "movement": 2}
TROLL |= {"damage": 9, "range": 1, "armour": 3}


def lists(games, side):
    return games[[f"{side}_{unit}" for unit in paper.UNITS]].to_numpy()


def test_games_depend_on_the_seed_and_not_on_the_workers():
    one, three, other = (
        untimed(wizard_wars.play_games(games=7, calls=200, seed=seed, workers=workers))
        for seed, workers in ((5, 1), (5, 3), (6, 1))
    )
    pd.testing.assert_frame_equal(one, three)
    assert (one["calls"] != other["calls"]).all()


def test_a_second_process_plays_the_same_games_from_the_cache_without_the_extras():
    script = """import sys
from combatlab.wizard_wars import play_games
print([int(play_games(games=1, calls=200, search=search)["calls"][0]) for search in ("paper", "author")])
assert not [name for name in sys.modules if "wizard_wars.players.extra" in name]"""
    expected = [wizard_wars.play_games(games=1, calls=200, search=search)["calls"][0] for search in ("paper", "author")]
    assert (
        json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) == expected
    )


def test_a_recording_is_the_game_of_the_table_and_survives_json():
    options = {"calls": 100, "seed": 2, "rules": "author", "units": {"troll": TROLL}}
    row = wizard_wars.play_games("aggressive", "script", games=5, **options).iloc[4]
    record = json.loads(json.dumps(wizard_wars.record_game("aggressive", "script", game=4, **options)))
    assert (len(record["steps"]), record["steps"][-1]["round"]) == (row["actions"], row["rounds"])
    assert {0: 1, 1: 0, None: 0.5}[record["winner"]] == row["result"]
    assert [step["units"] for step in wizard_wars.replay(record)] == [step["units"] for step in record["steps"]]


def test_training_lists_hold_0_to_3_of_their_own_factions_units():
    games = wizard_wars.play_games("script", "script", games=240)
    for side, column in (("first", "faction_1"), ("second", "faction_2")):
        own = np.array([[unit.startswith(faction) for unit in paper.UNITS] for faction in games[column]])
        assert set(lists(games, side)[own]) == {0, 1, 2, 3}
        assert not lists(games, side)[~own].any()


def test_bought_lists_spend_what_they_can_of_60_points_on_at_most_5_of_a_type():
    costs = pd.Series(paper.TABLE_III["ELS"]).mask(paper.UNITS == "dwarf_support", 0)
    games = wizard_wars.play_games("script", "script", games=100, costs=costs, factions=("dwarf", "elf"))
    counts, prices = lists(games, "first")[:, :4], costs.to_numpy()[:4]
    left = 60 - counts @ prices
    assert (left.min(), counts.max(), counts[:, 2].max()) == (0, 5, 0)
    assert not ((counts < 5) & (prices > 0) & (prices <= left[:, None])).any()


def test_each_pair_of_lists_meets_every_pairing_of_heuristics():
    fixtures = [Series("test", pairs_of_lists=2).draw_up(13 + 24 * lap, seed=0) for lap in range(9)]
    assert all(fixture.armies == fixtures[0].armies for fixture in fixtures)
    assert len({fixture.pairing for fixture in fixtures}) == 9


def test_deployment_is_by_rows_and_mirrored():
    army = {"elf_melee": 5, "elf_ranged": 2, "elf_support": 1, "elf_elite": 3}
    deployed = deploy(get_rules(), [army, army], np.indices(SHUFFLES)[1], by_square=False)
    pieces = [(player, get_rules().types[kind][0], square) for player, kind, square in deployed]
    rows = {"king": 0, "elf_support": 1, "elf_ranged": 2, "elf_elite": 3, "elf_melee": 4}
    assert all(square // 5 == (12 - rows[name] if player else rows[name]) for player, name, square in pieces)
    assert [square for _, name, square in pieces if name == "king"] == [2, 62]
    assert len(set(deployed[:, 2])) == 24


def test_an_added_unit_overflows_into_other_rows_and_fights():
    armies = {"troll": 12, "orc_elite": 11}, {"elf_melee": 5}
    options = {"units": {"troll": TROLL}, "armies": armies}
    start = wizard_wars.record_game("script", "script", **options)["start"]
    assert len({(x, y) for _, x, y, *_ in start}) == 30
    games = wizard_wars.play_games("script", "script", games=4, **options)
    assert (games["first_troll"] == 12).all()
    assert (games["faction_2"] == "elf").all()
    assert (games["result"] == 1).all()


def test_a_faction_can_be_added_and_a_unit_removed():
    units = {"troll": TROLL | {"faction": "giant"}, "elf_ranged": None}
    games = wizard_wars.play_games("script", "script", games=20, units=units)
    assert len(set(zip(games["faction_1"], games["faction_2"], strict=True))) == 16
    assert "first_elf_ranged" not in games
    assert set(games["faction_1"][games["first_troll"] > 0]) == {"giant"}
    record = wizard_wars.record_game("script", "script", units=units, armies=({"troll": 1}, None))
    assert record["factions"][0] == "giant"
    assert wizard_wars.replay(json.loads(json.dumps(record)))[-1]["units"] == record["steps"][-1]["units"]


def test_numpy_integers_leave_a_recording_that_json_can_hold():
    two = np.int64(2)
    options = {"units": {"elf_elite": {"health": two}}, "armies": ({"elf_elite": two}, None), "game": two, "seed": two}
    record = json.loads(json.dumps(wizard_wars.record_game("script", "script", **options)))
    assert record["unit_changes"] == {"elf_elite": {"health": 2}}


def test_costs_may_be_a_price_list():
    prices = point_costs.price_units(wizard_wars.as_matches(wizard_wars.play_games("script", "script", games=120)))
    pd.testing.assert_frame_equal(
        *(untimed(wizard_wars.play_games("script", "script", games=6, costs=costs)) for costs in (prices, prices.costs))
    )


def test_a_market_plays_the_lists_that_it_is_given():
    many, few = [{"orc_elite": 4, "orc_melee": 0}] * 60, [{"elf_support": 1}] * 60
    one, two = (wizard_wars.Market("script", workers=workers, opponent_model="opportunist") for workers in (1, 2))
    assert one.many(many, few).mean() > 0.9
    assert one.many(few, many).mean() < 0.1
    even = one.many(many, many, seed=1)
    assert even.tolist() == two.many(many, many, seed=1).tolist() != one.many(many, many, seed=2).tolist()
    assert one.factions["elf"] == ["elf_melee", "elf_ranged", "elf_support", "elf_elite"]
    with pytest.raises(InputError, match="all be of one faction"):
        one({"orc_elite": 1, "elf_elite": 1}, {})
    with pytest.raises(InputError, match="did you mean 'greedy'"):
        one.many(many, few, player="gredy")
    assert wizard_wars.Market("script", second_player="Script").players == ("script",)


@pytest.mark.parametrize(
    "player", [Player("balanced", 10**6), Player("balanced", 10**6, search="author"), Player("strong", 10**6)]
)
def test_a_long_search_can_be_stopped(player):
    def search_with_the_brake_on():
        (brake := Brake()).fit()
        brake.pull()
        decision(Table(), state_of(get_rules(), placed(get_rules(), [(0, "king", 2), (1, "king", 62)])), player)

    with ThreadPoolExecutor(1) as pool, pytest.raises(Stopped):
        pool.submit(search_with_the_brake_on).result()


def test_a_bought_list_is_cut_to_fit_the_board():
    costs = dict.fromkeys([*paper.UNITS, "troll"], 1)
    games = wizard_wars.play_games("script", "script", games=2, units={"troll": TROLL}, costs=costs)
    assert games.filter(like="second_").sum(axis="columns").tolist() == [20, 23]


def test_a_changed_statistic_changes_the_game():
    armies = {"dwarf_ranged": 3}, {}
    blunt, sharp = (
        wizard_wars.play_games(
            "script", "random", games=6, armies=armies, share_seats=False, units={"dwarf_ranged": change}
        )["rounds"]
        for change in ({"damage": 0}, {"damage": 10, "range": 13})
    )
    assert (sharp == 1).all()
    assert (blunt > 1).all()


@pytest.mark.parametrize("player", ["defensive", "balanced", "aggressive", "greedy"])
def test_players_take_a_win_in_one(player):
    rules, table = get_rules(units={"king": {"health": 4}}), Table(logged_actions=1)
    pieces = placed(rules, [(0, "orc_melee", 57), (0, "king", 2), (1, "elf_elite", 7), (1, "king", 62)])
    outcome = table.play(rules, pieces, [Player(player), Player("script")], seed=0)
    assert (outcome.result, outcome.actions, table.log[0, :3].tolist()) == (1, 1, [ATTACK, 0, 62])


def test_mcts_beats_random_play_and_keeps_to_its_budget():
    army = {"orc_melee": 2, "orc_elite": 1}
    games = wizard_wars.play_games("random", "balanced", games=20, calls=2000, armies=(army, army))
    assert games["result"].mean() < 0.2
    assert (games["calls"] < 2200 * games["actions"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first": "agressive"}, "did you mean 'aggressive'"),
        ({"call": 5}, "did you mean 'calls'"),
        ({"calls": 0}, "calls must be a whole number"),
        ({"calls": (1, 2, 3)}, "calls must be a pair"),
        ({"games": -1}, "games must be a whole number"),
        ({"rules": "stratega"}, "choose from paper, author"),
        ({"opponent_model": None}, "choose from weakest, opportunist"),
        ({"factions": "elf"}, "factions must be a pair"),
        ({"armies": ({"elf_elite": 1, "orc_elite": 1}, None)}, "all be of one faction"),
        ({"armies": ({"elf_elite": 20, "elf_melee": 20}, None)}, "at most 23 units"),
        ({"armies": ({"king": 1}, None)}, "unknown unit 'king'"),
        ({"costs": {"elf_elite": 5}}, "costs lacks dwarf_melee"),
        ({"costs": dict.fromkeys(paper.UNITS, 61)}, "buys no dwarf unit"),
        ({"costs": dict.fromkeys(paper.UNITS, float("nan"))}, "must be a number"),
        ({"units": ["elf_elite"]}, "must map names"),
        ({"units": {"elf_elite": {"health": 0}}}, "unit 'elf_elite': health must be a whole number from 1 to 100"),
        ({"units": {"elf_elite": {"armor": 1}}}, "did you mean 'armour'"),
        ({"units": {"troll": {"health": 5}}}, "a new unit also needs faction, role"),
        ({"units": {"<b>": TROLL}}, "lower-case letters"),
        ({"units": {"king": {"faction": "elf", "role": "melee"}}}, "role of king"),
        ({"units": {"troll": TROLL | {"faction": "orcs"}}}, "did you mean 'orc'"),
        ({"units": {"troll": None}}, "unknown unit to remove"),
        ({"units": {"king": None}}, "unknown unit to remove"),
        ({"units": dict.fromkeys(paper.UNITS)}, "1 to 8 factions"),
        ({"budget": -1}, "budget must be a number above 0"),
        ({"budget": "60"}, "budget must be a number"),
        ({"costs": [1] * 12}, "costs must map units"),
        ({"armies": np.zeros(2)}, "armies must be a pair"),
        ({"search": "authors"}, "did you mean 'author'"),
        ({"mended": "first_child"}, "also give search='author'"),
        ({"search": "author", "mended": ["retreat"]}, "also give opponent_model='author'"),
        ({"mended": True}, "list of faults"),
        ({"units": {f"troll_{n}": TROLL for n in range(5)}}, "1 to 8 types"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        wizard_wars.play_games(**{"games": 1, **options})

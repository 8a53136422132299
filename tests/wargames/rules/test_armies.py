from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from combatlab.lab import InputError
from combatlab.wargames import Market, built_in, definition_path, new_game, parse_game, play_games, replay
from combatlab.wargames.model import Armoury
from tests.untimed import untimed
from tests.wargames.sketch import sketch

BRIDGE = definition_path("BRIDGE").read_text()


def test_a_side_buys_its_own_types_and_new_ones_but_no_king():
    assert Market("SIMPLE").factions == {"either": ["horse", "infantry"]}
    assert Market(sketch("KH..ik", ending="turns: 5, score: 900")).factions == {
        "first": ["horse", "gunner"],
        "second": ["infantry", "gunner"],
    }
    listed = parse_game(BRIDGE + "armies: {first: Rider, second: [archer, spearman]}\n")
    assert Market(listed).factions == {"first": ["rider"], "second": ["spearman", "archer"]}


def test_bought_pieces_take_the_setups_cells_and_then_the_nearest_in_their_half():
    armoury = Armoury(sketch(".KH.....ik", board="...~......", geometry="square", ending="turns: 5, score: 900"))
    assert armoury.cells == [[(0, 2), (0, 0), (0, 4)], [(0, 8), (0, 7), (0, 6)]]
    game = armoury.deployed([{"gunner": 2}, {"infantry": 0}], np.random.default_rng(0))
    assert "  D K D . . . . . . k\n" in game.text()


def test_random_armies_spend_the_budget_and_replay():
    costs = {"rider": 20, "spearman": 11, "archer": 7}
    played = play_games("GUARD", "AGENT1", "BRIDGE", games=40, costs=costs, budget=50)
    for whose in ("own", "enemy"):
        assert sum(cost * played[f"{whose}_{name}"] for name, cost in costs.items()).between(35, 50).all()
    assert played["own_rider"][::2].tolist() == played["enemy_rider"][1::2].tolist()
    for index in (0, 7, 38):
        again = replay("GUARD", "AGENT1", "BRIDGE", index=index, costs=costs, budget=50)
        assert (abs(index % 2 - again.result), again.steps[-1].ply) == tuple(played.loc[index, ["result", "plies"]])
        own = Counter(piece.type.name for piece in again.game.pieces if piece.side == index % 2)
        assert [own[name] for name in costs] == [played.loc[index, f"own_{name}"] for name in costs]
    for same in (pd.Series(costs), SimpleNamespace(costs=costs)):
        assert untimed(play_games("GUARD", "AGENT1", "BRIDGE", games=3, costs=same, budget=50)).equals(
            untimed(played[:3])
        )
    own = play_games(built_in("GUARD"), "AGENT1", "BRIDGE", games=3, costs=costs, budget=50)
    assert untimed(own).equals(untimed(played[:3]))


def test_each_random_army_is_of_one_faction_on_either_side():
    game = parse_game(BRIDGE + "factions: {horse: rider, foot: [archer, spearman]}\n")
    played = play_games("GUARD", "AGENT1", game, games=80, budget=40)
    assert ((played["own_rider"] > 0) != (played["own_archer"] + played["own_spearman"] > 0)).all()
    assert len(played.groupby(["side", played["own_rider"] > 0, played["enemy_rider"] > 0])) == 8


def test_a_definitions_own_costs_buy_armies_of_one_shape_for_learners():
    starts = [new_game(seed, game="BRIDGE", budget=40) for seed in range(6)]
    assert len({len(start.units) for start in starts}) > 1
    assert len({(start.action_mask(0).shape, start.observe(0).shape) for start in starts}) == 1


def test_a_function_sees_masks_of_one_shape_in_a_match_and_in_its_replay():
    shapes = set()

    def learner(state):
        shapes.add(state.action_mask(state.player).shape)
        return state.legal_actions()[-1]

    play_games(learner, "AGENT1", "BRIDGE", games=1, budget=30)
    replay(learner, "AGENT1", "BRIDGE", budget=30)
    assert len(shapes) == 1


def test_a_market_of_a_function_plays_as_that_of_the_agent():
    armies = [{"rider": 2}, {"archer": 3}, {}], [{"spearman": 2}, {"rider": 2}, {"archer": 1}]
    own, by_name = (Market("BRIDGE", player).many(*armies).tolist() for player in (built_in("GUARD"), "GUARD"))
    assert own == by_name


def test_a_market_answers_for_the_army_that_is_named_first():
    market = Market(sketch("H........./........../.........i", geometry="square"))
    strong, weak = [{"horse": 5, "gunner": 0}] * 20, [{"infantry": 1}] * 20
    assert market.many(strong, weak, [("first", "second")] * 20, seed=1).mean() == 1
    assert market.many(weak, strong, [("second", "first")] * 20, seed=1).mean() == 0
    assert [market({}, weak[0]), market({}, {}), market(strong[0], {})] == [0, 0.5, 1]
    even = [{"rider": 3}] * 60
    first, again, other = (Market("BRIDGE").many(even, even, seed=seed).tolist() for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: play_games("AGENT1", "GUARD", budget=60), "no cost for horse, infantry"),
        (lambda: play_games("AGENT1", "GUARD", "BRIDGE", budget=-1), "budget must be"),
        (lambda: play_games("AGENT1", "GUARD", "BRIDGE", budget=1), "buys nothing"),
        (lambda: play_games("AGENT1", "GUARD", "BRIDGE", costs=[1, 2, 3]), "costs must be a dict"),
        (lambda: play_games("AGENT1", "GUARD", "BRIDGE", costs={"ridre": 1}), "did you mean 'rider'"),
        (lambda: play_games("AGENT1", "GUARD", "BRIDGE", costs={"rider": float("nan")}), "cost of rider"),
        (lambda: Market("SIMPLE")({"horse": 30}, {}), "has room for"),
        (lambda: Market("SIMPLE")({"king": 1}, {}), "unknown piece for the first side"),
        (lambda: Market("SIMPLE")([1, 1], {}), "an army is a dict"),
        (lambda: Market(sketch("H.i")).many([{}], [{}], [("first", "first")]), "cannot play itself"),
    ],
)
def test_bad_armies_are_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()

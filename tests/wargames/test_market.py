import numpy as np
import pytest

from combatlab.lab.errors import InputError
from combatlab.wargames import Market, load_game, parse_game
from combatlab.wargames.match import _changed, _turned
from combatlab.wargames.rules.engine import axes

TWINS = """
format: 1
name: TWINS
geometry: square
terrain: {clear: {symbol: "."}}
board: |
  . . . . .
  . . . . .
  . . . . .
  . . . . .
  . . . . .
pieces:
  spear: {symbol: S, move: 2, hit_points: 4, score: 100, damage: [1, 2, 3]}
  bow: {symbol: B, move: 1, hit_points: 2, score: 100, range: 3, damage: [0, 2, 3]}
  pike: {symbol: P, move: 2, hit_points: 4, score: 100, damage: [1, 2, 3]}
  sling: {symbol: L, move: 1, hit_points: 2, score: 100, range: 3, damage: [0, 2, 3]}
setup: |
  S B S B S
  . . . . .
  . . . . .
  . . . . .
  p l p l p
ending: {turns: 20}
"""
OURS, THEIRS = [{"spear": 3, "bow": 2}] * 60, [{"pike": 3, "sling": 2}] * 60


@pytest.mark.parametrize("factions", ["", "factions: {north: [spear, bow], south: [pike, sling]}"])
def test_the_army_that_is_named_first_moves_first(factions):
    market = Market(parse_game(TWINS + factions))
    pair = tuple(market.factions)
    assert pair == (("north", "south") if factions else ("first", "second"))
    leading = market.many(OURS, THEIRS, [pair] * 60)
    assert abs(leading.mean() - 0.5) > 0.15
    assert market.many(THEIRS, OURS, [pair[::-1]] * 60).mean() == pytest.approx(leading.mean(), abs=0.12)
    assert market.many(THEIRS, OURS).tolist() == market.many(THEIRS, OURS, [pair[::-1]] * 60).tolist()


@pytest.mark.parametrize("game", ["BRIDGE", "SIMPLE", "TANK", parse_game(TWINS.replace("square", "offset"))])
def test_a_turned_board_keeps_every_distance_and_terrain(game):
    def seen(game, pieces):
        places = axes(game)[[piece.row * game.columns + piece.column for piece in pieces]]
        return np.abs(places[:, None] - places).max(axis=2).tolist(), [game.board[p.row][p.column] for p in pieces]

    turned = _turned(game := load_game(game))
    assert seen(turned, turned.pieces[::-1]) == seen(game, game.pieces)


def test_other_statistics_reach_the_game():
    market = Market(parse_game(TWINS))
    assert market.many(OURS, THEIRS, stats=market.stats).tolist() == market.many(OURS, THEIRS).tolist()
    assert market.many(OURS, THEIRS, stats={"pike": {"hit_points": 40, "damage": 9}}).mean() < 0.05
    for mean in (0, 1, 2.4, 6):
        assert np.mean(_changed(market.game.types[1], {"damage": mean}).damage) == pytest.approx(mean, abs=0.02)


@pytest.mark.parametrize(
    ("options", "meant"),
    [
        ({"player": "CHAMP"}, "CHAMP1"),
        ({"stats": {"pik": {"damage": 9}}}, "pike"),
        ({"stats": {"pike": {"hitpoints": 9}}}, "hit_points"),
    ],
)
def test_a_misspelt_name_is_refused_and_not_ignored(options, meant):
    with pytest.raises(InputError, match=f"did you mean '{meant}'"):
        Market(parse_game(TWINS)).many(OURS, THEIRS, **options)

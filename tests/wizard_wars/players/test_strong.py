"""The strong player changes the board without asking for the legal actions, so its games are checked by replaying."""

import numpy as np
import pytest

from combatlab import wizard_wars
from combatlab.wizard_wars.players.table import Player, Table
from combatlab.wizard_wars.rules.units import get_rules
from tests.wizard_wars import twin
from tests.wizard_wars.players.test_twin import ODD_UNITS, scattered


@pytest.mark.parametrize("name", ["paper", "author"])
@pytest.mark.parametrize("seed", range(4))
def test_it_plays_by_the_twins_rules(name, seed):
    rules, table = get_rules(name, ODD_UNITS if seed % 2 else {"king": {"health": 40}}), Table(logged_actions=20_000)
    pieces = scattered(rules, np.random.default_rng(seed))
    outcome = table.play(rules, pieces, [Player("strong", 1500)] * 2, seed)
    game, names = twin.Game(rules, pieces), ["reinforce", "war_cry", "disarm", "curse", "heal", "", "move", "attack"]
    for kind, unit, square in table.log[: outcome.actions, :3].tolist():
        place, action = (square % 5, square // 5), ["end"]
        if kind < len(names):
            target = [other.id for other in game.units.values() if other.place == place]
            action = [names[kind], unit, *{"move": place, "war_cry": []}.get(names[kind], target)]
        assert action in game.legal_actions()
        game.play(action)
    assert game.over
    assert outcome.result == {0: 1, 1: 0, None: 0.5}[game.winner]


def test_it_beats_greedy_with_equal_armies():
    army = {"orc_melee": 2, "orc_ranged": 2, "orc_elite": 1}
    assert wizard_wars.play_games("greedy", "strong", games=30, armies=(army, army))["result"].mean() < 0.2

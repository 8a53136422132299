import numpy as np
import pytest
from hypothesis import given

from combatlab.abstract_combat import Player, exploitability, play_games
from combatlab.abstract_combat.players.extra import training
from combatlab.abstract_combat.players.extra.network import (
    DISCOUNT,
    SHAPES,
    network_value,
    trained_weights,
    with_weights,
)
from combatlab.abstract_combat.players.extra.training import self_play
from combatlab.abstract_combat.rules.combat import POSITION
from combatlab.abstract_combat.rules.scenario import Scenario
from tests.abstract_combat.positions import Both, rule_sets, seeds


def plain_value(weights, teams):
    """The twin of the kernel; `teams` holds the features of each side's living units."""
    first, second = (sum(np.maximum(unit @ weights["units"], 0) for unit in team) for team in teams)

    def view(own, enemy):
        return np.maximum((own + enemy) @ weights["sum"] + (own - enemy) @ weights["difference"], 0) @ weights["output"]

    total = view(first, second) - view(second, first)
    return total / np.sqrt(1 + total**2)


def rearranged(both, sides, step):
    """The position with its sides in the order `sides`, and each team's units reversed if `step` is -1."""
    teams = [[(1, unit.attack, unit.cooldown) for unit in both.state[side][::step]] for side in sides]
    battle, position = Scenario(*teams, both.rules.defence, both.rules.defend_rule).start(0, 0)
    for place, side in enumerate(sides):
        size, enemies = len(both.state[side]), len(both.state[1 - side])
        for field in POSITION.names[:4]:
            position[field][place, :size] = both.position[field][side, :size][::step]
        targets = position["target"][place, :size]
        targets[targets >= 0] = np.arange(enemies)[::step][targets[targets >= 0]]
    return battle, position


@given(rule_sets, seeds)
def test_the_kernel_matches_plain_numpy(rules, seed):
    both, network = Both(rules, seed, largest=6).wander(), with_weights(trained_weights())
    value = network_value(both.battle, both.position, network)
    living = [
        [network["features"][side, index] for index, unit in enumerate(team) if unit.tenths]
        for side, team in enumerate(both.state)
    ]
    assert value == pytest.approx(DISCOUNT * plain_value(trained_weights(), living), abs=1e-4)


@given(rule_sets, seeds)
def test_swapping_sides_negates_the_value_and_the_order_of_units_does_not_matter(rules, seed):
    both, network = Both(rules, seed, largest=6).wander(), with_weights(trained_weights())
    value = network_value(both.battle, both.position, network)
    assert network_value(*rearranged(both, (1, 0), 1), network) == -value
    assert network_value(*rearranged(both, (0, 1), -1), network) == pytest.approx(value, abs=1e-4)


def test_training_minimises_the_error_of_that_same_network():
    random = np.random.default_rng(0)
    weights = {name: random.normal(size=shape) / 10 for name, shape in SHAPES.items()}
    features, values = random.normal(size=(5, 2, 3, 32)), random.uniform(-1, 1, 5)

    def loss(weights):
        return np.mean(([plain_value(weights, teams) for teams in features] - values) ** 2)

    reported, gradient = training.loss_and_gradient(weights, features, values)
    assert reported == pytest.approx(loss(weights))
    for name, shape in SHAPES.items():
        step = 1e-7 * random.normal(size=shape)
        ahead, behind = (loss({**weights, name: weights[name] + sign * step}) for sign in (1, -1))
        assert (gradient[name] * step).sum() == pytest.approx((ahead - behind) / 2, rel=1e-4)


def test_a_little_self_play_learns_much_of_what_the_saved_network_knows():
    judged = self_play(trained_weights(), 100, seed=1)
    before, after = (training.loss_and_gradient(training.train(count, 200), *judged)[0] for count in (0, 3))
    assert after < 0.7 * before


def test_net_beats_alpha_beta_under_defence_on_half_the_nodes():
    assert play_games(Player("NET", 1000), Player("AB", 2000), games=200, defence="medium")["result"].mean() > 0.55


def test_net_with_nodes_to_see_the_end_concedes_next_to_nothing():
    assert exploitability("NET", 6, nodes=5000, patience=3)["upper"].mean() < 0.02

import functools
import itertools

import numpy as np
import pytest

from combatlab.abstract_combat import Unit, exploitability, solve
from combatlab.abstract_combat.games import first_turns
from combatlab.abstract_combat.players import Mind
from combatlab.abstract_combat.rules.combat import DEFEND, NO_TARGET, POSITION
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.abstract_combat.solver import Solver
from combatlab.lab import InputError
from tests.abstract_combat import twin
from tests.abstract_combat.players.test_players import highs_value

PATIENCE = 2

# Small enough to solve by brute force; the last two have unequal numbers.
BATTLES = [
    ([(16, 8, 0), (11, 12, 0)], [(16, 12, 0), (8, 10, 0)], "none", "weapon"),
    ([(4, 20, 0), (3, 20, 0)], [(3, 20, 1), (3, 20, 1)], "medium", "weapon"),
    ([(4, 20, 1), (6, 20, 1)], [(6, 20, 0), (6, 20, 0)], "high", "weapon"),
    ([(6, 20, 0), (6, 20, 1)], [(6, 20, 0), (6, 20, 1)], "high", "alternate"),
    ([(4, 20, 0), (4, 20, 0)], [(12, 20, 0)], "small", "free"),
    ([(5, 10, 0), (5, 10, 0), (5, 10, 1)], [(15, 10, 0), (9, 10, 0)], "none", "weapon"),
]


class BruteForce:
    """Backward induction on the twin, with every matrix given whole to HiGHS."""

    def __init__(self, rules):
        self.rules = rules
        self.value, self.secured = functools.cache(self._value), functools.cache(self._secured)

    def matrix(self, state, quiet, value):
        rows, columns = (twin.legal_moves(state, side, self.rules) for side in (0, 1))
        cells = [self.after(state, quiet, moves, value) for moves in itertools.product(rows, columns)]
        return np.reshape(cells, (len(rows), len(columns)))

    def after(self, state, quiet, moves, value):
        after = twin.play_round(state, moves, self.rules)
        before_hp, after_hp = ([sum(unit.tenths for unit in team) for team in s] for s in (state, after))
        quiet = quiet + 1 if before_hp == after_hp else 0
        if twin.is_over(after) or quiet == PATIENCE:
            return bool(after_hp[0]) - bool(after_hp[1])
        return value(after, quiet)

    def _value(self, state, quiet):
        payoffs = self.matrix(state, quiet, self.value)
        floor = payoffs.min(axis=1).max()
        return floor if floor >= payoffs.max(axis=0).min() - 1e-9 else highs_value(payoffs)

    def _secured(self, state, quiet, side=0):
        payoffs = self.matrix(state, quiet, functools.partial(self.secured, side=side))
        return payoffs.max(axis=0).min() if side else payoffs.min(axis=1).max()


def as_twin(move):
    return tuple(DEFEND if order == "defend" else order or 0 for order in move)


@pytest.mark.parametrize(("first", "second", "defence", "defend_rule"), BATTLES)
def test_values_bounds_and_strategies_match_brute_force(first, second, defence, defend_rule):
    rules, state = twin.Rules(defence, defend_rule), twin.start(first, second)
    brute = BruteForce(rules)
    battle, position = Scenario(first, second, defence, defend_rule).start(0, 0)
    solver = Solver(battle, PATIENCE)
    solution, value, payoffs = solver.solution(position), brute.value(state, 0), brute.matrix(state, 0, brute.value)

    assert 2 * solution.value - 1 == pytest.approx(value, abs=1e-7)
    assert solver.bounds(position) == (brute.secured(state, 0), brute.secured(state, 0, side=1))
    assert solver.needs_mixing(position) == (payoffs.min(axis=1).max() < payoffs.max(axis=0).min() - 1e-7)
    mine, theirs = (
        np.array(
            [{as_twin(m): p for m, p in strategy.items()}.get(move, 0) for move in twin.legal_moves(state, side, rules)]
        )
        for side, strategy in enumerate(solution[1:3])
    )
    assert ((mine @ payoffs).min(), (payoffs @ theirs).max()) == pytest.approx((value, value), abs=1e-6)


def test_the_brute_force_cases_include_values_that_only_mixing_gives():
    values = [
        solve(a, level, second_team=b, defend_rule=rule, patience=PATIENCE).value for a, b, level, rule in BATTLES
    ]
    assert values[:3] == pytest.approx([3 / 4, 2 / 3, 1 / 3])


def test_a_symmetric_start_is_even_and_can_need_mixing():
    solution = solve("3v3", game=3)
    assert solution.value == pytest.approx(0.5)
    assert len(solution.first_strategy) > 1


def test_the_solver_stops_at_its_limits():
    with pytest.raises(InputError, match="memory limit of 1 MB after"):
        solve("3v3", "medium", memory=1)
    with pytest.raises(InputError, match="at most 4 units a side"):
        solve("5v5")
    with pytest.raises(InputError, match="can last over 1000 rounds"):
        solve([Unit(5000, 1)])
    with pytest.raises(InputError, match="can last over 1000 rounds"):
        exploitability("NOK", 1, team=[Unit(5000, 1)])


def aim_at_the_last(state):
    return [max(index for index, enemy in enumerate(state.enemies) if enemy.hp)] * len(state.own)


@pytest.mark.parametrize(("team", "defence"), [([(12, 10, 0), (9, 12, 1)], "none"), ([(8, 20, 0), (4, 20, 0)], "high")])
def test_a_best_response_matches_brute_force(team, defence):
    brute = BruteForce(twin.Rules(defence))

    @functools.cache
    def best(state, quiet):
        target = max(index for index, unit in enumerate(state[0]) if unit.tenths)
        reply = tuple(target if unit.tenths else 0 for unit in state[1])
        return max(brute.after(state, quiet, (move, reply), best) for move in twin.legal_moves(state, 0, brute.rules))

    (row,) = exploitability(aim_at_the_last, 1, team=team, defence=defence, patience=PATIENCE).itertuples()
    assert row.upper == row.lower == best(twin.start(team, team), 0) / 2


@pytest.mark.parametrize(("name", "defence"), [("EQ", "high"), ("NET", "medium")])
def test_a_best_response_to_known_chances_matches_brute_force(name, defence):
    team, rules, sizes = [(5, 20, 0), (4, 20, 0)], twin.Rules(defence), []
    brute, scenario = BruteForce(rules), Scenario(team, None, defence, "weapon")
    mind, (_, turn) = Mind(name, scenario, 60), first_turns(scenario.starts(0, range(1)), range(1), 0)

    def mix(state):
        for side, index in itertools.product((0, 1), (0, 1)):
            hp, _, _, wait, target, defended = state[side][index]
            values = hp, wait, NO_TARGET if target is None else target, defended
            for field, value in zip(POSITION.names, values, strict=False):
                turn.positions[field][0, side, index] = value
        mind.take(turn)
        found = mind.search["mix"]
        pairs = zip(found["moves"][: found["count"]].tolist(), found["chances"].tolist(), strict=False)
        return [((move & 0xFF, move >> 8 & 0xFF), chance) for move, chance in pairs if chance > 0]

    @functools.cache
    def best(state, quiet):
        sizes.append(len(replies := mix(state)))
        return max(
            sum(chance * brute.after(state, quiet, (move, reply), best) for reply, chance in replies)
            for move in twin.legal_moves(state, 0, rules)
        )

    (row,) = exploitability(name, 1, 60, team, defence, patience=PATIENCE).itertuples()
    assert row.upper == row.lower == pytest.approx(best(twin.start(team, team), 0) / 2, abs=1e-7)
    assert max(sizes) > 1


def test_past_its_limit_of_states_a_response_gives_bounds():
    exact, cut = (exploitability("AB", 6, nodes=3000, team="3v3", states=states) for states in (10**6, 1))
    assert exact["upper"].min() == 0 < exact["upper"].max()
    assert set(cut["states"]) == {1}
    assert all(cut["lower"] <= exact["lower"])
    assert all(cut["upper"] >= exact["upper"])
    assert cut["lower"].mean() > 0


def test_sampling_brackets_the_exploitability_of_rand():
    team, rules = [(12, 10, 0), (9, 12, 1)], twin.Rules()
    brute = BruteForce(rules)

    @functools.cache
    def best(state, quiet):
        return brute.matrix(state, quiet, best).mean(axis=1).max()

    truth = best(twin.start(team, team), 0) / 2
    few, many = (exploitability("RAND", 30, team=team, samples=n, patience=PATIENCE).mean() for n in (1, 400))
    assert few["lower"] < truth < few["upper"]
    assert many["upper"] == pytest.approx(truth, abs=0.01)


def test_eq_with_nodes_to_see_the_end_cannot_be_exploited_but_lp_can():
    assert exploitability("EQ", 6, nodes=5000, patience=3)["upper"].max() < 0.01
    assert exploitability("LP", 6, patience=3)["upper"].max() == 0.5

import pytest
from hypothesis import given

from combatlab.abstract_combat import new_game
from combatlab.abstract_combat.players.ranking import VALUE_SCALE, evaluate, worth_table
from combatlab.abstract_combat.rules.combat import DEFEND
from combatlab.abstract_combat.rules.scenario import Scenario
from tests.abstract_combat import twin
from tests.abstract_combat.positions import Both, rule_sets, seeds


def hit_points(first, second, defence, script, **rules):
    state, after = new_game(team=first, second_team=second, defence=defence, **rules), []
    for moves in script:
        state = state.step(*(["defend" if order == DEFEND else order for order in move] for move in moves))
        after.append([unit.hp for unit in (*state.own, *state.enemies)])
    return after


def evaluation(first, second, function):
    return evaluate(*Scenario(first, second).start(0, 0), 0, worth_table(function)) / VALUE_SCALE


def test_aiming_takes_a_round_and_a_weapon_must_cool():
    assert hit_points([(99, 10, 2)], [(99, 1, 0)], "none", [([0], [0])] * 5) == [
        [99, 99],
        [98, 89],
        [97, 89],
        [96, 89],
        [95, 79],
    ]


def test_changing_target_takes_a_round():
    script = [([0], [0, 0]), ([1], [0, 0]), ([1], [0, 0])]
    assert [hp[1:] for hp in hit_points([(99, 10)], [(50, 1), (50, 1)], "none", script)] == [[50, 50]] * 2 + [[50, 40]]


def test_a_destroyed_unit_still_fires_in_that_round():
    assert hit_points([(5, 10)], [(5, 10)], "none", [([0], [0])] * 2)[-1] == [0, 0]


@pytest.mark.parametrize(
    ("defence", "expected"), [("small", [48, 48, 30]), ("medium", [46, 46, 40]), ("high", [44, 44, 46])]
)
def test_a_shield_takes_the_summed_shots_and_hits_each_attacker(defence, expected):
    script = [([0, 0], [0]), ([0, 0], [DEFEND])]
    assert hit_points([(50, 15), (50, 15)], [(50, 20)], defence, script)[-1] == expected


@pytest.mark.parametrize(("defence", "left"), [("small", 30), ("medium", 45)])
def test_a_parry_takes_from_each_shot_and_never_more_than_it_has(defence, left):
    script = [([0, 0], [0]), ([0, 0], [DEFEND])]
    assert hit_points([(50, 15), (50, 25)], [(50, 20)], defence, script, defend_rule="parry")[-1][-1] == left


@pytest.mark.parametrize(
    ("rule", "unaimed", "again"),
    [
        ("weapon", True, True),
        ("free", True, True),
        ("alternate", True, False),
        ("aimed", False, False),
        ("parry", False, False),
    ],
)
def test_when_a_unit_may_defend(rule, unaimed, again):
    start = new_game(team=[(99, 10)], defence="small", defend_rule=rule)
    aimed = start.step([0], [0])
    defended = aimed.step(["defend"], [0])
    assert [state.own[0].can_defend for state in (start, aimed, defended)] == [unaimed, True, again]


def test_a_shield_never_heals():
    assert hit_points([(50, 5)], [(50, 20)], "high", [([0], [DEFEND])] * 2) == [[50, 50], [44, 50]]


def test_half_a_hit_point_is_destroyed():
    assert hit_points([(50, 10)], [(8, 5)], "small", [([0], [DEFEND])] * 2)[-1] == [49.5, 0]


def test_only_function_2_prefers_even_hit_points():
    even, uneven = [(25, 10, 1), (25, 10, 1)], [(49, 10, 1), (1, 10, 1)]
    assert evaluation(even, uneven, "linear") == 0
    assert evaluation(even, uneven, "sqrt") == (5 + 5 - 7 - 1) * 10 / 2


@given(rule_sets, seeds)
def test_random_games_match_the_twin(rules, seed):
    game, worth = Both(rules, seed), worth_table(rules.evaluation)
    for _ in range(25):
        going = game.play(game.random_moves())
        assert game.kernel_state() == game.state
        assert evaluate(game.battle, game.position, 1, worth) == twin.evaluate(game.state, 1, rules)
        assert going != twin.is_over(game.state)
        if not going:
            break


def test_random_teams_are_symmetric_and_span_table_1():
    battles, positions = Scenario("4v4", None, "none", "weapon").starts(0, range(500))
    hp, attack, cooldown = (
        positions["hp"][..., :4] // 10,
        battles["attack"][..., :4] // 10,
        battles["cooldown"][..., :4],
    )
    assert all((field[:, 0] == field[:, 1]).all() for field in (hp, attack, cooldown))
    assert {tuple(sorted(row)) for row in cooldown[:, 0].tolist()} == {(0, 0, 1, 2)}
    for period, ranges in enumerate([(30, 40, 15, 25), (60, 90, 30, 45), (20, 30, 40, 60)]):
        of_type = cooldown == period
        assert (hp[of_type].min(), hp[of_type].max(), attack[of_type].min(), attack[of_type].max()) == ranges


def test_random_aims_take_every_pattern_and_are_alike_on_both_sides():
    targets = Scenario(aim="random").starts(0, range(500))[1]["target"][..., :3]
    assert (targets[:, 0] == targets[:, 1]).all()
    assert len({tuple(row) for row in targets[:, 0].tolist()}) == 27

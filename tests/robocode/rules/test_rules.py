"""The kernels against their plain Python twin, and single rules by worked examples."""

import math
import platform

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from combatlab import robocode
from combatlab.robocode import Orders
from combatlab.robocode.arena import Battle
from combatlab.robocode.rules.plane import heading_of, sine_and_cosine, unit_vector
from combatlab.robocode.rules.state import STATE_COLUMNS, next_velocity
from tests.robocode import twin

quick = settings(deadline=None, derandomize=True, database=None, max_examples=200)


@pytest.mark.parametrize("seed", range(24))
def test_the_twin_plays_the_same_round(seed):
    rng = np.random.default_rng(seed)
    # Distinct robots at unround places: where things line up exactly, the twin's other formulas round otherwise.
    names = [str(name) for name in rng.permutation(list(twin.ROBOTS))[: rng.choice([2, 2, 3, 6])]]
    cells = rng.permutation([(x, y) for x in range(1, 5) for y in range(1, 4)])[: len(names)]
    starts = [(*(cell * (50, 160)[seed % 2] + rng.random(2) * 10), rng.random() * 360) for cell in cells]
    game, ours = twin.Round(names, starts), robocode.record(names, starts)
    np.testing.assert_allclose(ours.trace[list(STATE_COLUMNS)], game.play(), rtol=0, atol=1e-6)
    scores = pd.DataFrame([robot.score for robot in game.robots])
    np.testing.assert_allclose(ours.scores[scores.columns], scores, atol=1e-6)


@quick
@given(st.floats(-8, 8), st.floats(-60, 60) | st.sampled_from([math.inf, -math.inf]), st.floats(0, 8))
def test_velocity_is_the_twins(velocity, distance, limit):
    assert next_velocity(velocity, distance, limit) == twin.new_velocity(velocity, distance, limit)


@quick
@given(st.floats(-20, 20), st.floats(1e-3, 1e3))
def test_trigonometry_agrees_with_the_c_library(heading, length):
    x, y = math.sin(heading), math.cos(heading)
    assert unit_vector(heading) == pytest.approx((x, y), abs=1e-14)
    assert heading_of(length * x, length * y) == pytest.approx(math.atan2(length * x, length * y), abs=1e-15)


@pytest.mark.parametrize(("x", "y"), [(0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0), (0.0, 0.0)])
def test_headings_along_the_axes_are_exact(x, y):
    assert heading_of(x, y) == math.atan2(x, y)


class Script:
    """Gives set orders on set ticks, and keeps what it saw."""

    def __init__(self, orders):
        self.orders, self.views = orders, []

    def act(self, me):
        self.views.append(me)
        return self.orders.get(me.tick)

    def events(self):
        return [(me.tick, event) for me in self.views for event in me.events if event.kind != "scanned_robot"]


def run(orders, start=(100, 100, 0), duck=(700, 500, 0)):
    script = Script(orders)
    return script, robocode.record([script, "SittingDuck"], [start, duck])


def test_a_move_speeds_up_by_1_brakes_by_2_and_ends_on_the_spot():
    script, _ = run({0: Orders(ahead=48)})
    assert [me.velocity for me in script.views[1:13]] == [1, 2, 3, 4, 5, 6, 7, 8, 6, 4, 2, 0]
    assert script.views[12].y == 148


def test_each_part_turns_at_its_own_rate_on_top_of_its_carrier():
    script, _ = run({0: Orders(turn=math.inf, turn_gun=math.inf, turn_radar=10**400)})
    me = script.views[1]
    assert (me.heading, me.gun_heading, me.radar_heading) == pytest.approx((10, 30, 75))


def test_gun_and_radar_hold_their_headings_while_the_body_turns():
    script, _ = run({0: Orders(turn=90)}, start=(100, 100, 45))
    me = script.views[12]
    assert (me.heading, me.gun_heading, me.radar_heading) == pytest.approx((135, 45, 45))


def test_a_hot_gun_does_not_fire_and_a_hit_pays_back():
    script, played = run({5: Orders(fire=3), 40: Orders(fire=9), 70: Orders(fire=0)}, duck=(100, 228, 0))
    ((tick, event),) = script.events()[:1]
    assert (tick, event.kind, event.robot, event.power) == (50, "bullet_hit", "SittingDuck", 3)  # 110 pixels at 11
    assert script.views[80].energy == 100 - 3 + 9
    assert played.scores["bullet_damage"].tolist() == [16, 0]


def test_a_wall_at_full_speed_costs_3():
    script, _ = run({0: Orders(ahead=-500)})
    tick, event = script.events()[0]
    assert (event.kind, event.bearing, event.robot) == ("hit_wall", -180, None)
    assert (script.views[tick].y, script.views[tick].energy, script.views[tick].distance_remaining) == (18, 97, 0)


def test_a_disabled_robot_cannot_move():
    script, _ = run({tick: Orders(fire=3, ahead=50 if tick == 700 else None) for tick in range(701)})
    assert (script.views[699].energy, script.views[720].y) == (0, 100)


def test_idle_robots_fade_and_share_first_place():
    scores = robocode.battle(["SittingDuck", "SittingDuck"], rounds=1)
    assert scores[["total", "firsts"]].to_numpy().tolist() == [[0, 1], [0, 1]]
    assert 450 + 1000 <= scores["ticks"][0] <= 450 + 1002


def test_the_shuffle_favours_no_slot():
    def moves_first(seed):
        """Two robots drive at each other, and there is room for only one of them to take a last step."""
        starts = [(400, 100, 0), (400, 100 + 36 + 2 * 116 + 12, 180)]
        battle = Battle([None, None], np.uint64(seed), starts)
        battle.start_round()
        arena = battle.arena
        arena["robots"]["distance_remaining"] = 500
        while not arena["robots"]["rammed"].any():
            battle.play_tick()
        return arena["robots"]["rammed"][:2].tolist() == [False, True]

    assert np.mean([moves_first(seed) for seed in range(400)]) == pytest.approx(0.5, abs=0.08)


@numba.njit
def _wrong_sines(headings):
    wrong = 0
    for heading in headings:
        wrong += sine_and_cosine(heading) != (math.sin(heading), math.cos(heading))
    return wrong


@pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc", reason="other libraries may round the last bit wrongly more often"
)
def test_the_quick_sine_is_the_c_librarys_to_the_last_bit():
    headings = np.random.default_rng(0).uniform(0, math.tau, 2_000_000)
    assert _wrong_sines(np.concatenate([headings, np.radians(np.arange(361.0))])) == 0

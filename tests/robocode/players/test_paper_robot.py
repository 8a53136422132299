"""The paper's tree, its geometry, and the robot that uses both."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

from combatlab import robocode
from combatlab.lab.errors import InputError
from combatlab.robocode import Orders, TestRobot
from combatlab.robocode.arena import Battle
from combatlab.robocode.players import paper_robot
from combatlab.robocode.rules.state import ROBOT, SIGHTING
from tests.robocode.notebooks import defined_in

tree = defined_in(31)


def textbook_search(leaves, seen, node=0, alpha=-math.inf, beta=math.inf):
    seen.add(node)
    if node >= tree.FIRST_LEAF:
        return leaves[node - tree.FIRST_LEAF]
    maximizing, values = tree.LAYER[node] % 2, []
    for child in np.flatnonzero(node == tree.PARENT):
        values.append(textbook_search(leaves, seen, child, alpha, beta))
        alpha, beta = (max(alpha, *values), beta) if maximizing else (alpha, min(beta, *values))
        if alpha >= beta:
            break
    return max(values) if maximizing else min(values)


def test_the_papers_tree_is_worth_120_and_nothing_is_pruned():
    search = tree.search_tree(tree.PAPERS_LEAVES)
    assert search["value"][: tree.FIRST_LEAF].tolist() == [
        120,
        30,
        120,
        30,
        70,
        120,
        140,
        30,
        20,
        70,
        120,
        100,
        140,
    ]
    assert set(search["status"]) == {"settled"}


def test_a_snapshot_has_the_window_that_the_paper_gives():
    search = tree.search_tree(tree.PAPERS_LEAVES, tree.node_at(2, 2))
    assert search.loc[tree.node_at(2, 2), ["alpha", "beta", "status"]].tolist() == [30, 20, "settled"]
    assert search["status"][:3].tolist() == ["open", "open", "waiting"]


def test_the_search_prunes_what_the_textbook_prunes():
    for leaves in np.random.default_rng(0).integers(0, 6, (150, 9)):  # with many ties
        seen, search = set(), tree.search_tree(leaves)
        assert search["value"][0] == textbook_search(leaves, seen) == paper_robot.tree_value(leaves)
        assert set(search.index[search["status"] != "pruned"]) == seen


def test_no_order_gives_160():
    assert max(map(paper_robot.tree_value, itertools.permutations(paper_robot.RADII))) == 140


@pytest.mark.parametrize("leaves", [[1, 2], "abc", [math.nan] * 9, None])
def test_bad_leaves_are_refused(leaves):
    with pytest.raises(InputError, match="9 numbers"):
        tree.search_tree(leaves)


@pytest.mark.parametrize("velocity", [8.0, -5.0])
@pytest.mark.parametrize("turn_rate", [0.07, -0.1, 1e-4])
@pytest.mark.parametrize("heading", [0.0, 2.0, 5.5])
def test_prediction_follows_an_exact_circle(velocity, turn_rate, heading):
    # In the complex plane, north + i east, a steady turn is a rotation.
    moved = velocity * np.exp(1j * heading) * (np.exp(1j * turn_rate * 40) - 1) / (1j * turn_rate)
    predicted = paper_robot.along_arc(400.0, 300.0, heading, velocity, turn_rate, 40.0)
    assert predicted == pytest.approx((400 + moved.imag, 300 + moved.real), abs=1e-8)


@pytest.mark.parametrize("turn_rate", [0.0, 1e-12, -2e-7])
def test_prediction_follows_a_straight_line(turn_rate):
    assert paper_robot.along_arc(100.0, 100.0, math.atan2(3, 4), 5.0, turn_rate, 10.0) == pytest.approx(
        (130, 140), abs=1e-3
    )


def sighting(x, y, heading):
    target = np.zeros(1, SIGHTING)[0]
    target["x"], target["y"], target["heading"] = x, y, heading
    return target


@pytest.mark.parametrize("turn_rate", [0.0, 0.17])
def test_a_standing_target_is_aimed_at_where_it_stands(turn_rate):
    assert paper_robot.intercept(100.0, 100.0, 11.0, sighting(400, 500, 1), 0.0, turn_rate, 1) == (400, 500, 46)


def test_bullet_and_target_meet():
    x, y, ticks = paper_robot.intercept(100.0, 100.0, 14.0, sighting(100, 400, math.pi / 2), 8.0, 0.0, 0)
    assert (x, y) == pytest.approx((100 + 8 * ticks, 400))
    assert ticks == pytest.approx(300 / math.sqrt(14**2 - 8**2), abs=1.5)


def test_a_forecast_stays_inside_the_walls():
    assert paper_robot.predict(sighting(700, 300, 0), math.pi / 2, 8.0, 0.0, 50.0) == pytest.approx((782, 300))


def test_the_radar_turns_back_the_short_way():
    trace = robocode.trace(["TestRobot", "SittingDuck"], [(400, 100, 340), (400, 500, 0)])
    radar = np.degrees(trace.loc[trace["robot"] == "TestRobot", "radar_heading"].head(10))
    assert (np.minimum(radar, 360 - radar) < 45).all()


def test_the_tangents_of_a_quarter_circle():
    notebook = defined_in(32)
    points = notebook.tangents(50 * math.pi, math.pi / 2, heading=0.0)
    np.testing.assert_allclose([points[name] for name in "ABCE"], [(100, 0), (0, 0), (100, 100), (0, 100)], atol=1e-9)
    assert [notebook.angle(points, name) for name in ("BAC", "CED")] == pytest.approx([math.pi / 2] * 2)


class Circler:
    def act(self, me):
        return Orders(ahead=100, turn=4, speed_limit=5)


def test_arc_forecasts_of_a_circling_robot_come_true():
    def mean_error(aim):
        played = robocode.record([TestRobot(aim=aim, radius=20), Circler], [(100, 100, 0), (400, 300, 0)])
        true = played.trace[played.trace["robot"] == "Circler"].set_index("tick")
        aims = played.aims[played.aims["aim_tick"] < 120]
        due = true.loc[aims["aim_tick"]]
        return np.hypot(aims["aim_x"] - due["x"].to_numpy(), aims["aim_y"] - due["y"].to_numpy()).mean()

    assert mean_error("arc") < 0.1
    assert min(mean_error(aim) for aim in ("linear", "head-on", "tree")) > 30


def test_no_shot_misses_a_sitting_duck():
    own = robocode.play_battles(["TestRobot", "SittingDuck"], 1, rounds=50).iloc[0]
    assert own["bullet_hits"] == own["shots"] > 300
    assert own["forecasts"] > 250
    assert own["forecast_error"] == 0


def test_the_forecast_error_is_the_distance_on_the_due_tick():
    played = robocode.record([TestRobot(aim="linear"), "Crazy"], [(100, 100, 0), (600, 400, 0)])
    own, target = (played.trace.iloc[slot::2].set_index("tick") for slot in (0, 1))
    shots = own.index[own["gun_heat"].diff() > 0]
    aims = played.aims.set_index("tick").loc[shots - 1].query(f"aim_tick < {own.index[-1]}")
    due = target.loc[aims["aim_tick"]]
    errors = np.hypot(aims["aim_x"] - due["x"].to_numpy(), aims["aim_y"] - due["y"].to_numpy())
    assert played.scores.loc[0, ["forecasts", "forecast_error"]].tolist() == pytest.approx(
        [len(errors), errors.sum()], abs=0.06
    )


def test_it_drives_the_radius_that_it_is_given_and_keeps_its_radar_locked():
    trace = robocode.trace([TestRobot(radius=70), "SpinBot"], [(200, 200, 0), (620, 400, 90)])
    arcs = pd.DataFrame(defined_in(32).steady_arcs(trace, "TestRobot"))
    assert len(arcs) >= 3
    assert arcs["fitted"].tolist() == pytest.approx([70] * len(arcs), rel=0.005)
    own, other = (trace.iloc[slot::2].set_index("tick")[5:60] for slot in (0, 1))
    beside = np.sin(own["radar_heading"] - np.arctan2(other["x"] - own["x"], other["y"] - own["y"]))
    assert (np.diff(np.sign(beside)) != 0).all()


def test_it_drives_the_radii_that_the_tree_can_give():
    steady_arcs = defined_in(32).steady_arcs

    def radii(rule):
        traces = (robocode.trace([TestRobot(radius=rule), "Walls"], seed=seed) for seed in range(12))
        return {round(arc["radius"]) for trace in traces for arc in steady_arcs(trace, "TestRobot")}

    assert radii("random") == set(paper_robot.RADII)
    assert {70, 80, 100, 120} <= radii("tree") <= set(paper_robot.RADII) - {20, 160}


def test_an_arc_is_as_long_as_it_is_told():
    def changes_of_radius(arc):
        trace = robocode.trace([TestRobot(radius="random", arc=arc), "SittingDuck"], [(400, 300, 0), (700, 500, 0)])
        path = trace[trace["robot"] == "TestRobot"].head(30)
        radii = (path["velocity"] / np.diff(np.unwrap(path["heading"]), prepend=np.nan)).dropna()
        return path["velocity"].cumsum()[radii.diff().abs().reindex(path.index) > 1e-6].tolist()

    assert changes_of_radius(10_000) == []
    assert 30 <= changes_of_radius(30)[0] < 30 + 2 * 8


def test_a_mirrored_arc_bends_the_other_way():
    starts = [(100, 100, 0), (400, 300, 0)]
    for aim, degrees in (("arc", 4), ("mirrored", -4)):
        aims = robocode.record([TestRobot(aim=aim), Circler], starts).aims
        assert math.degrees(aims["turn_rate"].iloc[0]) == pytest.approx(degrees)


def safety(robot, radius):
    paper_robot.safety(robot, np.array([radius]), chances := np.empty(1))
    return chances[0]


def robot_facing(enemy, at, heading, side):
    robot = np.zeros(1, ROBOT)[0]
    robot["x"], robot["y"], robot["heading"], robot["direction"], robot["pilot"]["side"] = *at, heading, 1, side
    robot["pilot"]["target"]["x"], robot["pilot"]["target"]["y"] = enemy
    return robot


def test_safety_is_the_chance_that_both_kinds_of_shot_miss():
    # Straight at the enemy, no shot can miss.
    towards = robot_facing((400, 500), (400, 220), 0.0, 1)
    assert safety(towards, 1e6) == pytest.approx(0, abs=1e-3)
    # Across the line of fire, the robot is 160 away when the bullet comes; but a shot that leads it hits.
    across = robot_facing((400, 500), (400, 220), math.pi / 2, 1)
    head_on_hits = 1 / (1 + (160 / 18) ** 2)
    assert safety(across, 1e6) == pytest.approx(1 - head_on_hits, abs=1e-3)
    across["velocity"] = 8
    assert safety(across, 1e6) == pytest.approx(1 - (head_on_hits + 1) / 2, abs=1e-3)


@pytest.mark.parametrize("rule", ["battle", "best"])
def test_leaves_from_the_battle_decide_the_radius(rule):
    battle = Battle([TestRobot(radius=rule, arc=30), "Crazy"], np.uint64(1))
    battle.start_round()
    arena = battle.arena
    robot, chosen = arena["robots"][0], set()
    for _ in range(300):
        before = np.array(robot).copy()[()]
        battle.play_tick()
        pilot = robot["pilot"]
        if before["pilot"]["arc_left"] <= 0 and pilot["locked"] and arena["alive"] == 2:
            before["pilot"]["target"], before["pilot"]["side"] = pilot["target"], pilot["side"]
            before["direction"], radii = robot["direction"], pilot["radii"].tolist()
            leaves = [safety(before, radius) for radius in radii]
            root = max(leaves) if rule == "best" else textbook_search(leaves, set())
            assert pilot["radius"] == radii[leaves.index(root)]
            chosen.add(float(pilot["radius"]))
    assert len(chosen) > 2
